// Package lockfile reads, writes and compares metewand.lock, which says what
// each environment must hold for a measurement in it to count as locked.
package lockfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
)

const (
	// Name is the file's, beside the manifest.
	Name = "metewand.lock"
	// System names the kind of machine that installed files are made for.
	System = runtime.GOOS + "-" + runtime.GOARCH

	version = 1
)

// A File lists environments by name. It holds no path, host or time.
type File struct {
	Version      int              `json:"version"`
	Environments map[string]Entry `json:"environments"`
}

// An Entry is one environment.
type Entry struct {
	Kind string `json:"kind"`
	// Source is the name and digest of the tool's own lock, or of the image.
	Source  string              `json:"source"`
	Systems map[string]Contents `json:"systems"`
}

// Contents describe each thing in an environment, such as "package numpy", by
// its version if it has one, and then by a digest if it has one.
type Contents map[string]string

// New returns a file with no environments.
func New() *File { return &File{Version: version, Environments: map[string]Entry{}} }

// ErrNewer is wrapped by the error for a file that must not be read or replaced.
var ErrNewer = fmt.Errorf("this metewand reads only version %d; upgrade it", version)

// Parse reads a file as [File.Bytes] wrote it, or as an editor saved that.
func Parse(data []byte) (*File, error) {
	file := &File{}
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), file)
	switch {
	case file.Version > version:
		return nil, fmt.Errorf("%s has version %d, and %w", Name, file.Version, ErrNewer)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w)", Name, err)
	case file.Version != version:
		return nil, fmt.Errorf("%s is damaged (it has no version)", Name)
	}
	return file, nil
}

// Bytes returns the text, which is sorted and gives each package a line.
func (f *File) Bytes() []byte {
	text, _ := json.MarshalIndent(f, "", "  ") // It is all text.
	return append(text, '\n')
}

// Differences says how an environment, as it is on this system, departs from the file.
func (f *File) Differences(name string, actual Entry) []string {
	locked, listed := f.Environments[name]
	switch {
	case !listed:
		return []string{"it is not in the lock"}
	case locked.Kind != actual.Kind:
		return []string{fmt.Sprintf("its kind is %s, and %s in the lock", actual.Kind, locked.Kind)}
	case locked.Systems[System] == nil:
		return []string{"the lock does not cover " + System}
	}
	differences := locked.Systems[System].differences(actual.Systems[System])
	if locked.Source != actual.Source {
		differences = append(differences, withoutDigest(actual.Source)+" has changed")
	}
	return differences
}

func (c Contents) differences(actual Contents) (differences []string) {
	all := maps.Clone(c)
	maps.Copy(all, actual)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		was, wasThere := c[name]
		is, isThere := actual[name]
		switch {
		case !wasThere:
			differences = append(differences, strings.TrimSpace(name+" "+withoutDigest(is))+" is not in the lock")
		case !isThere:
			differences = append(differences, name+" is no longer installed")
		case withoutDigest(was) != withoutDigest(is):
			differences = append(differences, fmt.Sprintf("%s is %s, and %s in the lock", name, withoutDigest(is), withoutDigest(was)))
		case was != is:
			differences = append(differences, name+" has other content than in the lock")
		}
	}
	return differences
}

func withoutDigest(description string) string {
	rest, _, _ := strings.Cut(description, "sha256:")
	return strings.TrimSpace(rest)
}

// Keeping returns the entry with what an earlier one knew of other systems, if both have one source.
func (e Entry) Keeping(earlier Entry) Entry {
	if earlier.Kind == e.Kind && earlier.Source == e.Source {
		systems := map[string]Contents{}
		maps.Copy(systems, earlier.Systems)
		maps.Copy(systems, e.Systems)
		e.Systems = systems
	}
	return e
}
