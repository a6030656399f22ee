package cli

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"metewand/exec/cli/render"
	"metewand/rules/manifest"
)

//go:embed starter
var starters embed.FS

// schemaFile is what the first line of each starter's manifest links to.
const schemaFile = "metewand.schema.json"

type initCommand struct {
	Dir      string `arg:"" optional:"" default:"." help:"The folder, which is made if need be. Default: this one."`
	Language string `enum:"python,r" default:"python" placeholder:"LANGUAGE" help:"python or r."`
}

type initReport struct {
	envelope
	Directory string   `json:"directory"`
	Files     []string `json:"files"` // those that were written
}

type starterFile struct {
	name string
	text []byte
	// optional files are left as they are if they exist.
	optional bool
}

func (c *initCommand) Run(s *session) error {
	files, err := c.files()
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f starterFile) bool { return f.optional && exists(filepath.Join(c.Dir, f.name)) })
	for _, file := range files {
		if path := filepath.Join(c.Dir, file.name); exists(path) {
			return refusal("exists", path+" exists, and init overwrites nothing", "name a new folder, as in `metewand init my-benchmark`")
		}
	}
	if info, err := os.Stat(c.Dir); err == nil && !info.IsDir() {
		return refusal("exists", c.Dir+" exists, and is not a folder", "")
	}
	r := &initReport{Directory: absolute(c.Dir)}
	if r.Files, err = writeAll(c.Dir, files); err != nil {
		return fmt.Errorf("cannot write the starter: %w", err)
	}
	return s.finish(r, nil, func(out *render.Printer) {
		out.Linef("Wrote %s. Next:", strings.Join(r.Files, ", "))
		out.Line()
		if r.Directory != absolute(".") {
			out.Block(2, render.Plain, "cd "+shellWord(displayPath(r.Directory)))
		}
		out.Block(2, render.Plain, "metewand build")
	})
}

func (c *initCommand) files() (files []starterFile, err error) {
	dir := path.Join("starter", c.Language)
	entries, err := starters.ReadDir(dir)
	for _, entry := range entries {
		text, failure := starters.ReadFile(path.Join(dir, entry.Name()))
		files, err = append(files, starterFile{name: entry.Name(), text: text}), errors.Join(err, failure)
	}
	return append(files,
		starterFile{schemaFile, manifest.JSONSchema(), true},
		starterFile{".gitignore", []byte(evidenceName + "/\n" + cacheName + "/\n"), true}), err
}

// writeAll writes every file or none, so that a failure does not block the next try.
func writeAll(dir string, files []starterFile) (written []string, err error) {
	if err := os.MkdirAll(dir, fs.ModePerm); err != nil {
		return nil, err
	}
	for _, file := range files {
		var out *os.File
		if out, err = os.OpenFile(filepath.Join(dir, file.name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			written = append(written, file.name)
			_, err = out.Write(file.text)
			err = errors.Join(err, out.Close())
		}
		if err != nil {
			for _, name := range written {
				err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
			}
			return nil, err
		}
	}
	return written, nil
}

// shellWord quotes text where a shell would not take it as one word.
func shellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n!\"#$&'()*;<>?[\\]^`{|}~") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
