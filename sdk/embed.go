// Package sdk carries the SDKs inside the binary, so that workers find them
// with nothing installed.
package sdk

import (
	"embed"
	"io/fs"
)

// A glob, unlike a folder, embeds names that start with "_" and leaves out __pycache__.
//
//go:embed python/metewand/*.py python/metewand/py.typed
//go:embed r/DESCRIPTION r/NAMESPACE r/R/*.R r/inst/*/*.R
var files embed.FS

// Python returns a folder for Python's import path: it holds the package "metewand".
func Python() fs.FS { return folder("python") }

// R returns the sources of the R package, whose inst folder holds the worker.
func R() fs.FS { return folder("r") }

func folder(name string) fs.FS {
	sub, err := fs.Sub(files, name)
	if err != nil {
		panic(err) // only for a name that is not a valid path, and ours are constants
	}
	return sub
}
