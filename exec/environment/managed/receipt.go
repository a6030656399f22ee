package managed

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"metewand/cache/disk"
	"metewand/exec/environment"
	"metewand/exec/environment/lockfile"
	"metewand/graph"
)

// The receipt is written last, so a folder without one holds no environment.
const (
	receiptName    = "receipt.json"
	inventoryName  = "inventory.json"
	receiptVersion = 1
)

// An installation is what a tool made.
type installation struct {
	// Source and Contents go into the lock, and Contents into keys: they hold no path.
	Source   string            `json:"source"`
	Contents lockfile.Contents `json:"contents"`
	// Tracked says that workers' footprints see into it, so that without a lock its contents need no key.
	Tracked bool `json:"tracked"`

	Roots []string `json:"roots"` // the installed folders or files
	// Borrowed lists files of the machine that it was made for, such as its interpreter.
	Borrowed []string `json:"borrowed"`

	// Mounts lists what else a sandbox must show for its programs to run.
	Mounts []string `json:"mounts"`

	Editables map[string]string     `json:"editables"`
	Bin       []string              `json:"bin"` // folders for the front of PATH
	Variables environment.Variables `json:"variables"`
	// Python and Rscript are where they would be, also if there is none: the machine's must not stand in.
	Python  string `json:"python"`
	Rscript string `json:"rscript"`

	// Alone keeps the host's programs off PATH.
	Alone bool `json:"alone"`
	// Runner is the program that enters the environment's own file system, if it has one.
	Runner string `json:"runner"`
	Store  string `json:"store"` // the folder to mount at /nix

	// owners names the package of each installed file or folder that has one.
	owners map[string]string
}

func newInstallation(source string, roots ...string) *installation {
	return &installation{
		Source: source, Roots: roots, Contents: lockfile.Contents{},
		Editables: map[string]string{}, Variables: environment.Variables{}, owners: map[string]string{},
	}
}

// A receipt says what was installed, and from what.
type receipt struct {
	Version int `json:"version"`
	installation
	Inputs map[string]graph.Digest `json:"inputs"`
	Loans  string                  `json:"loans"` // the state of Borrowed
	Files  graph.Digest            `json:"files"` // of the inventory
}

// prepared is an installation as this build found it.
type prepared struct {
	receipt
	files       graph.Digest // differs from Files if there are alterations
	alterations []string
	seen        *survey
}

// longDigest picks enough of a digest for a key, and little enough for an explanation.
var longDigest = regexp.MustCompile(`sha256:([0-9a-f]{16})[0-9a-f]*$`)

// parts name each package, so that an explanation can.
func (p *prepared) parts() (parts []graph.Part) {
	for _, name := range slices.Sorted(maps.Keys(p.Contents)) {
		parts = append(parts, graph.Part{Name: name, Value: longDigest.ReplaceAllString(p.Contents[name], "($1)")})
	}
	if p.files != p.Files {
		parts = append(parts, graph.Part{Name: "altered installed files", Value: p.files.String()})
	}
	return parts
}

func (j *job) read(name string, into any) bool {
	data, err := os.ReadFile(filepath.Join(j.folder, name))
	return err == nil && json.Unmarshal(data, into) == nil
}

func (j *job) write(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return disk.WriteFile(filepath.Join(j.folder, name), data, 0o666)
}

// loans leaves out device numbers, which differ between the hosts that share a folder.
func loans(paths []string) string {
	var state strings.Builder
	for _, path := range paths {
		stamp, _ := disk.StampOf(path) // One that is missing has the zero stamp.
		fmt.Fprintln(&state, stamp.Size, stamp.Modified)
	}
	return state.String()
}

// digestInputs hashes files and folders of sources.
func (j *job) digestInputs(paths []string) (map[string]graph.Digest, error) {
	digests := map[string]graph.Digest{}
	for _, path := range paths {
		var key graph.Key
		for _, file := range append(j.sourceFiles(path), ".") {
			digest, err := j.Project.Digest(filepath.Join(path, file))
			if err != nil {
				return nil, err
			}
			key = key.With(file, digest.String())
		}
		digests[path] = graph.Digest(key)
	}
	return digests, nil
}
