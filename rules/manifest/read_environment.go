package manifest

import (
	"cmp"
	"io/fs"
	"path"
	"strings"
	"time"

	"metewand/rules/manifest/document"
)

func (l *loader) environmentList(mapping *node) []*Environment {
	list := l.environments.read(l, "environment", mapping, l.environment)
	if l.environments.byName[DefaultEnvironment] == nil {
		local := &Environment{Definition: Definition{Name: DefaultEnvironment}, Kind: Local}
		l.environments.byName[DefaultEnvironment] = local
		list = append(list, local)
	}
	return list
}

func (l *loader) environment(entry document.Entry, what string) (*Environment, *section) {
	s := l.section(entry.Value, entry.Key, what, environmentKeys)
	kind, known := l.choice(s.get("kind"), "kind", string(Local), string(UV), string(Pixi), string(Renv), string(Nix), string(Apptainer))
	e := &Environment{Kind: cmp.Or(EnvironmentKind(kind), Local)}
	l.variables(s, e)
	if s.has("kind") && !known {
		return e, s
	}
	keys := map[EnvironmentKind]string{
		Local: "python rscript", UV: "project python", Pixi: "project python rscript", Renv: "project rscript",
		Nix: "flake installable python rscript", Apptainer: "image sha256 python rscript",
	}[e.Kind]
	for key := range strings.FieldsSeq("python rscript project flake installable image sha256") {
		if !hasWord(keys, key) {
			s.refuse(key, "to an environment of kind "+string(e.Kind))
		}
	}
	s.word("python", &e.Python)
	s.word("rscript", &e.Rscript)
	switch e.Kind {
	case UV, Pixi, Renv:
		e.Project = s.path("project")
	case Nix:
		e.Flake, e.Installable = s.path("flake"), ".#default"
		s.word("installable", &e.Installable)
		if e.Installable != "." && !strings.HasPrefix(e.Installable, ".#") {
			l.fail(s.get("installable"), "invalid_value", `write ".#NAME", and give the flake's folder under flake`,
				"installable must be an output of the flake, whose lock pins it")
		}
	case Apptainer:
		s.require("image", "add image: env.sif")
		e.Image, e.SHA256 = s.path("image"), l.sha256(s.require("sha256", "pin the image with what sha256sum prints"))
	}
	if e.Kind == Pixi || e.Kind == Nix {
		l.checkInside(s, "python", e.Python)
		l.checkInside(s, "rscript", e.Rscript)
	}
	return e, s
}

// checkInside refuses an interpreter that the environment's lock would not cover.
func (l *loader) checkInside(s *section, key, program string) {
	if program != "" && (!fs.ValidPath(program) || program[0] == '~' || program[0] == '.') {
		l.fail(s.get(key), "invalid_value", "give a name in its bin folder, or a path from its top", "%s must be one of the environment's own programs", key)
	}
}

// path reads a path that defaults to the project's folder.
func (s *section) path(key string) (name string) {
	s.word(key, &name)
	return path.Clean(name)
}

func (l *loader) variables(s *section, e *Environment) {
	for _, entry := range l.entries(s.get("environment-variables"), "environment-variables", "write each as NAME: value") {
		if e.Variables == nil {
			e.Variables = map[string]string{}
		}
		l.checkVariableName(entry.Key)
		e.Variables[entry.Key.Text], _ = l.text(entry.Value, "the variable "+entry.Key.Text)
	}
	e.InheritVariables = l.set(s.get("inherit-variables"), "inherit-variables", func(item *node) (string, bool) {
		l.checkVariableName(item)
		if _, set := e.Variables[item.Text]; set {
			l.fail(item, "conflict", "keep one of them", "%.60s is both inherited and set in environment-variables", item.Text)
		}
		return item.Text, true
	})
}

func (l *loader) checkVariableName(at *node) {
	if !isName(at.Text) || strings.Contains(at.Text, "-") {
		l.fail(at, "invalid_name", `use only letters, digits and "_"`, "%.60q is not a valid name for a variable", at.Text)
	}
}

// workerEnvironment resolves a worker's environment. Its files need exist only now that it is used.
func (l *loader) workerEnvironment(worker *section) *Environment {
	e := cmp.Or(l.environments.resolve(l, worker.get("environment")), l.environments.byName[DefaultEnvironment])
	s := l.environments.sections[e.Name]
	for key, name := range map[string]string{"project": e.Project, "flake": e.Flake, "image": e.Image} {
		if name == "" || name == "." {
			continue
		}
		if info := l.anyPath(s.get(key), name); info != nil && key != "image" && !info.IsDir() {
			l.fail(s.get(key), "invalid_value", "name the folder that holds it", "%s must be a folder, but %q is a file", key, name)
		}
	}
	return e
}

func (l *loader) workerTimeouts(entry document.Entry) WorkerTimeouts {
	t := WorkerTimeouts{Hello: 2 * time.Minute, Reset: 30 * time.Second, Shutdown: 30 * time.Second}
	s := l.section(entry.Value, entry.Key, "worker-timeouts", timeoutKeys)
	s.duration("hello", &t.Hello)
	s.duration("reset", &t.Reset)
	s.duration("shutdown", &t.Shutdown)
	s.duration("materialize", &t.Materialize)
	s.duration("prepare", &t.Prepare)
	s.duration("execute", &t.Execute)
	s.duration("evaluate", &t.Evaluate)
	return t
}
