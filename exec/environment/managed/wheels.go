package managed

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"metewand/graph"
)

// installersFiles tell how a distribution was installed, and so differ between machines.
const installersFiles = "RECORD INSTALLER REQUESTED direct_url.json uv_cache.json uv_build.json"

var nameSeparators = regexp.MustCompile(`[-_.]+`)

// addWheels notes the Python distributions that uv installed under a prefix. A
// wheel counts by its installed files. A compiler seldom gives the same bytes
// twice, so what was built here counts by its entry in sources, if it has one.
func (j *job) addWheels(made *installation, prefix string, sources map[string]string) error {
	records, _ := fs.Glob(os.DirFS(prefix), "lib/*/site-packages/*.dist-info/RECORD") // The pattern is valid.
	for _, record := range records {
		info := filepath.Join(prefix, filepath.Dir(record))
		installer, _ := os.ReadFile(filepath.Join(info, "INSTALLER")) // It is optional.
		// conda links an abbreviated name to the folder.
		if real, _ := filepath.EvalSymlinks(info); real != info || !bytes.HasPrefix(installer, []byte("uv")) {
			continue
		}
		name, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(info), ".dist-info"), "-")
		name = strings.ToLower(nameSeparators.ReplaceAllString(name, "-"))
		files, err := recordedFiles(info)
		if err != nil {
			return fmt.Errorf("reading what %s installed: %w", name, err)
		}
		for _, file := range files {
			made.owners[filepath.Join(filepath.Dir(info), file)] = name
		}
		if source := sources[name]; source != "" && !isMissing(filepath.Join(info, "uv_build.json")) {
			made.Contents["package "+name] = version + " " + describe(graph.Sum([]byte(source)))
			continue
		}
		if folder := editableFolder(info); folder != "" {
			made.Editables[name] = folder
			made.Mounts = append(made.Mounts, folder, filepath.Join(folder, "src"), filepath.Join(folder, strings.ReplaceAll(name, "-", "_")))
			// Footprints follow its sources, but would not see what was compiled from them into the environment.
			files = slices.DeleteFunc(files, func(file string) bool { return !strings.Contains(filepath.Base(file), ".so") })
			version = "editable"
		}
		digest, err := j.digestWheel(info, files)
		if err != nil {
			return err
		}
		if made.Contents["package "+name] = version; len(files) > 0 {
			made.Contents["package "+name] += " " + describe(digest)
		}
	}
	return nil
}

func recordedFiles(info string) (files []string, err error) {
	text, err := os.ReadFile(filepath.Join(info, "RECORD"))
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.FieldsPerRecord = -1
	rows, err := reader.ReadAll()
	for _, row := range rows {
		files = append(files, row[0])
	}
	slices.Sort(files)
	return files, err
}

// editableFolder returns the sources of a distribution that is installed for editing, or "".
func editableFolder(info string) string {
	var origin struct {
		URL    string `json:"url"`
		Folder struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	text, err := os.ReadFile(filepath.Join(info, "direct_url.json"))
	if err != nil || json.Unmarshal(text, &origin) != nil || !origin.Folder.Editable {
		return ""
	}
	location, err := url.Parse(origin.URL)
	if err != nil {
		return ""
	}
	return filepath.Clean(location.Path)
}

func (j *job) digestWheel(info string, files []string) (graph.Digest, error) {
	var key graph.Key
	for _, file := range files {
		path := filepath.Join(filepath.Dir(info), file)
		if isRuntimeCache(filepath.Dir(path)) || filepath.Dir(path) == info && slices.Contains(strings.Fields(installersFiles), filepath.Base(path)) {
			continue
		}
		digest, err := j.Cache.FileDigest(path)
		if err == nil && strings.HasPrefix(file, "../") && filepath.Base(filepath.Dir(file)) == "bin" {
			digest, err = digestScript(path, digest)
		}
		if err != nil {
			return graph.Digest{}, err
		}
		key = key.With(file, digest.String())
	}
	return graph.Digest(key), nil
}

// launcher matches the lines by which an installer points a script at its interpreter.
var launcher = regexp.MustCompile(`\A#!(/bin/sh\n'''exec' .*\n' '''|.*python.*)\n`)

// digestScript leaves out the interpreter's path. Any other program has the digest of its whole.
func digestScript(path string, whole graph.Digest) (graph.Digest, error) {
	text, err := os.ReadFile(path)
	head := launcher.Find(text)
	switch {
	case head == nil:
		return whole, err
	case bytes.HasPrefix(text[len(head):], []byte("# -*- coding: utf-8 -*-\nimport ")) && bytes.Contains(text, []byte("sys.argv[0] = ")):
		// The installer wrote it from entry_points.txt, in the words of its own version.
		return graph.Digest{}, err
	}
	return graph.Sum(text[len(head):]), err
}
