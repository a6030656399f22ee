// Metewand compares computational methods. See README.md.
package main

import (
	"os"

	"metewand/exec/cli"
)

func main() { os.Exit(cli.Main()) }
