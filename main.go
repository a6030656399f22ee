// Metewand compares computational methods. See README.md.
package main

import (
	"os"

	"metewand/exec/cli"
	_ "metewand/exec/cli/heap"
)

func main() { os.Exit(cli.Main()) }
