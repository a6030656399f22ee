package managed

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"metewand/graph"
)

// A condaRecord is what conda-meta says of one installed package.
type condaRecord struct {
	Name, Version, Build, SHA256 string
	Files                        []string
	Data                         struct {
		Paths []struct {
			Path        string `json:"_path"`
			Type        string `json:"path_type"`
			Placeholder string `json:"prefix_placeholder"`
			SHA256      string
		}
	} `json:"paths_data"`
}

// addCondaPackages goes by the digests of the archives, since installing writes the prefix into their files.
func (j *job) addCondaPackages(made *installation, prefix string) error {
	folder := os.DirFS(prefix)
	names, _ := fs.Glob(folder, "conda-meta/*.json") // The pattern is valid.
	shipped := map[string][]string{}                 // Several packages may bring a file of one name.
	for _, name := range names {
		var record condaRecord
		text, err := fs.ReadFile(folder, name)
		if err == nil {
			err = json.Unmarshal(text, &record)
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", name, err)
		}
		if record.SHA256 == "" { // It was built here, or its channel gives none: no other installation is known to be the same.
			record.SHA256 = graph.Sum(text).String()
		}
		made.Contents["package "+record.Name] = fmt.Sprintf("%s %s sha256:%s", record.Version, record.Build, record.SHA256)
		for _, file := range record.Files {
			made.owners[filepath.Join(prefix, file)] = record.Name
		}
		for _, file := range record.Data.Paths {
			if path := filepath.Join(prefix, file.Path); file.Type == "hardlink" && file.Placeholder == "" && file.SHA256 != "" && !isRuntimeCache(filepath.Dir(path)) {
				shipped[path] = append(shipped[path], file.SHA256)
			}
		}
	}
	// The user's own environments share their files with pixi's cache, so an edit there is copied to here.
	for _, path := range slices.Sorted(maps.Keys(shipped)) {
		if digest, err := j.Cache.FileDigest(path); err == nil && !slices.Contains(shipped[path], digest.String()) {
			return fmt.Errorf("%s of the package %s %w its archive; `pixi clean cache` drops the altered copy",
				filepath.Base(path), made.owners[path], ErrMismatch)
		}
	}
	return nil
}
