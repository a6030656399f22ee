package program

import (
	"path/filepath"
	"slices"

	"metewand/graph"
)

// bindUnwatched keys a worker whose processes report nothing, or not all, by
// everything that they could load from a managed environment.
func (p *Program) bindUnwatched() error {
	if len(p.worker.Tools) == 0 && (len(p.worker.Argv) == 0 || p.followed) {
		return nil
	}
	p.environmentParts = append(p.environmentParts, p.environment.Labels...)
	skip := func(absolute string, isFolder bool) bool {
		return p.project.Ignores(absolute) || p.project.IsLitter(absolute, isFolder) ||
			!isFolder && !slices.Contains([]string{".py", ".so"}, filepath.Ext(absolute))
	}
	for name, folder := range p.environment.Editables {
		var files []string
		p.project.Walk(folder, -1, skip, func(file string) { files = append(files, file) })
		var key graph.Key
		for _, file := range files {
			digest, err := p.project.Digest(filepath.Join(folder, file))
			if err != nil {
				return err
			}
			key = key.With(file, digest.String())
		}
		p.environmentParts = append(p.environmentParts, graph.Part{Name: "sources of the package " + name, Value: key.String()})
	}
	return nil
}
