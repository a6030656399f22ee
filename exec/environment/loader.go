package environment

import (
	"debug/elf"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"metewand/exec/source"
	"metewand/graph"
)

// runtimeLibraries come with every program and follow the system's updates. Keying
// on them would keep any two machines from sharing work.
const runtimeLibraries = `libc libm libmvec libdl libpthread librt libutil libresolv libanl libcrypt
	libgcc_s libstdc++ libc++ libc++abi`

// IsRuntime reports whether a shared library belongs to the C or C++ runtime.
func IsRuntime(path string) bool {
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	return strings.HasPrefix(stem, "ld-") || strings.HasPrefix(stem, "libnss_") || strings.Contains(path, "/gconv/") ||
		slices.Contains(strings.Fields(runtimeLibraries), strings.TrimSuffix(stem, "-2"))
}

// A Loader finds shared libraries by name, as the dynamic loader would.
type Loader struct {
	Folders []string // searched before the system's
}

// Loader returns the environment's loader, which also looks in an interpreter's own folders.
func (e *Environment) Loader(own ...string) Loader {
	return Loader{append(filepath.SplitList(e.Variables["LD_LIBRARY_PATH"]), own...)}
}

// Find returns the path of the library that has a name, such as libblas.so.3.
func (l Loader) Find(view *source.View, name string) (string, bool) {
	system, _ := source.Remember(view, "loader/2", graph.Key{}, func(view *source.View) ([]string, error) {
		folders := configuredFolders(view, "/etc/ld.so.conf", 0)
		return append(slices.DeleteFunc(folders, is32Bit), "/lib64", "/usr/lib64", "/lib", "/usr/lib"), nil
	})
	for _, folder := range slices.Concat(l.Folders, system) {
		if path := filepath.Join(folder, name); view.Exists(path) {
			return path, true
		}
	}
	return "", false
}

// is32Bit holds for the folders of 32-bit libraries, which the loader lists too, and whose files have the same names.
var is32Bit = regexp.MustCompile(`(/|libx?|gnux)32(/|$)|i[36]86`).MatchString

func configuredFolders(view *source.View, file string, depth int) (folders []string) {
	const maxDepth = 4 // of includes, which could go in a circle
	for line := range strings.Lines(string(view.Read(file))) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); {
		case len(words) == 1:
			folders = append(folders, words[0])
		case len(words) == 2 && words[0] == "include" && depth < maxDepth:
			folder, pattern := filepath.Split(words[1])
			if !filepath.IsAbs(folder) {
				folder = filepath.Join(filepath.Dir(file), folder)
			}
			for _, name := range view.Names(filepath.Clean(folder)) {
				if matches, _ := filepath.Match(pattern, name); matches {
					folders = append(folders, configuredFolders(view, filepath.Join(folder, name), depth+1)...)
				}
			}
		}
	}
	return folders
}

// Linked returns the libraries that programs need, directly or not, less the
// runtime: the path of each by its name, or "" for one that is missing. Files
// that are not ELF need none.
func (l Loader) Linked(view *source.View, programs ...string) map[string]string {
	linked := map[string]string{}
	for pending := slices.Clone(programs); len(pending) > 0; pending = pending[1:] {
		header := readDynamic(pending[0])
		for _, name := range header.needed {
			if _, known := linked[name]; known || IsRuntime(name) {
				continue
			}
			path, found := Loader{slices.Concat(header.rpath, l.Folders, header.runpath)}.Find(view, name)
			if linked[name] = path; found {
				pending = append(pending, path)
			}
		}
	}
	return linked
}

// LibraryName returns the name by which programs ask for the library at path.
func LibraryName(path string) string {
	if name := readDynamic(path).soname; len(name) > 0 {
		return name[0]
	}
	return filepath.Base(path)
}

// OwnFolders returns those in which a program or library asks the loader to look.
func OwnFolders(path string) []string {
	header := readDynamic(path)
	return append(header.rpath, header.runpath...)
}

type dynamic struct{ soname, needed, rpath, runpath []string }

func readDynamic(path string) dynamic {
	file, err := elf.Open(path)
	if err != nil {
		return dynamic{}
	}
	defer file.Close()
	values := func(tag elf.DynTag) []string {
		values, _ := file.DynString(tag) // A damaged table names nothing, and the program will not start.
		return values
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(path), "${ORIGIN}", filepath.Dir(path))
	folders := func(tag elf.DynTag) []string {
		all := filepath.SplitList(origin.Replace(strings.Join(values(tag), ":")))
		return slices.DeleteFunc(all, func(folder string) bool { return !filepath.IsAbs(folder) })
	}
	return dynamic{values(elf.DT_SONAME), values(elf.DT_NEEDED), folders(elf.DT_RPATH), folders(elf.DT_RUNPATH)}
}
