package python

import (
	"path/filepath"
	"strings"

	"metewand/exec/source"
	"metewand/graph"
)

// An owner is the distribution that provides a top-level module.
type owner struct {
	Metadata string `json:"metadata"` // the file that gives its name and version
	// Copied says that an installer put the module in the site folder, so that its version speaks for its files.
	Copied bool `json:"copied"`
}

// distributions returns the owner of each top-level name of a site folder.
func distributions(view *source.View, site string) (map[string]owner, error) {
	return source.Remember(view, "python-distributions/1", graph.Key{}.With(site), func(view *source.View) (map[string]owner, error) {
		owners := map[string]owner{}
		for _, name := range view.Names(site) {
			if folder := filepath.Join(site, name); strings.HasSuffix(name, ".dist-info") || strings.HasSuffix(name, ".egg-info") {
				claim(view, folder, owners)
			}
		}
		return owners, nil
	})
}

func claim(view *source.View, folder string, owners map[string]owner) {
	metadata, record := filepath.Join(folder, "METADATA"), string(view.Read(filepath.Join(folder, "RECORD")))
	if strings.HasSuffix(folder, ".egg-info") {
		metadata = filepath.Join(folder, "PKG-INFO")
	}
	project, _, _ := strings.Cut(filepath.Base(folder), "-")
	for _, name := range append(strings.Fields(string(view.Read(filepath.Join(folder, "top_level.txt")))), strings.ToLower(project)) {
		if _, taken := owners[name]; !taken {
			// The system's package manager leaves no RECORD, and never installs for editing.
			owners[name] = owner{metadata, record == ""}
		}
	}
	last := ""
	for line := range strings.Lines(record) {
		if end := strings.IndexAny(line, "/.,"); end > 0 && line[:end] != last {
			last = line[:end]
			owners[last] = owner{metadata, true}
		}
	}
}

// Distribution returns a state that tells whether a distribution is installed, and at which version.
func (in *Interpreter) Distribution(view *source.View, name string) source.State {
	normal := strings.NewReplacer("-", "_", ".", "_")
	for _, folder := range in.Path {
		if !filepath.IsAbs(folder) {
			continue
		}
		for _, entry := range view.Names(folder) {
			suffix := filepath.Ext(entry)
			project, version, _ := strings.Cut(strings.TrimSuffix(entry, suffix), "-")
			if strings.EqualFold(normal.Replace(project), normal.Replace(name)) &&
				(suffix == ".egg-info" || suffix == ".dist-info" && view.Exists(filepath.Join(folder, entry, "METADATA"))) {
				return source.State{Digest: graph.Sum([]byte(version)), Version: version}
			}
		}
	}
	return source.State{}
}

// release returns the name and version of the distribution that provides a
// module, and whether that version speaks for the module's files.
func (in *Interpreter) release(view *source.View, name string, at location) (title, version string, copied bool, err error) {
	for _, site := range in.Sites {
		owners, err := distributions(view, site)
		if err != nil {
			return "", "", false, err
		}
		found, owned := owners[name]
		_, inSite := source.Within(site, at.File)
		// Only an editable install lies outside the site folder that describes it.
		if !owned || at.File == "" || found.Copied && !inSite {
			continue
		}
		for line := range strings.Lines(string(view.Read(found.Metadata))) {
			switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
			case "Name":
				title = value
			case "Version":
				version = value
			}
			if title != "" && version != "" {
				break
			}
		}
		return title, version, found.Copied, nil
	}
	return "", "", false, nil
}
