package program

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"metewand/exec/environment"
	"metewand/exec/program/python"
	"metewand/exec/source"
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// pythonCode is a worker that the Python SDK loads and watches.
type pythonCode struct {
	*Program
	interpreter *python.Interpreter
	code        *python.Code
}

func openPython(ctx context.Context, p *Program, listed []string) (language, error) {
	interpreter, err := p.resolver.python(ctx, p.environment, p.environment.Python)
	if err != nil {
		return nil, err
	}
	callbacks := slices.SortedFunc(maps.Values(p.callbacks()), func(a, b manifest.Callback) int { return strings.Compare(a.String(), b.String()) })
	code, err := p.tracePython(ctx, interpreter, callbacks, listed)
	return &pythonCode{p, interpreter, code}, err
}

func (r *Resolver) python(ctx context.Context, env *environment.Environment, program string) (*python.Interpreter, error) {
	return r.pythons.Do(interpreterName{env, program}, func() (*python.Interpreter, error) {
		interpreter, err := python.Open(ctx, program, env, r.project, r.cache, r.host)
		if err == nil {
			r.onClose(interpreter.Close)
		}
		return interpreter, err
	})
}

// tracePython adds an interpreter, and the code that the callbacks and the Python files among listed can reach.
func (p *Program) tracePython(ctx context.Context, interpreter *python.Interpreter, callbacks []manifest.Callback, listed []string) (*python.Code, error) {
	scripts := slices.DeleteFunc(slices.Clone(listed), func(file string) bool { return path.Ext(file) != ".py" })
	code, err := interpreter.Trace(ctx, callbacks, scripts)
	if err != nil {
		return nil, err
	}
	p.addCode(code.Files, code.Parts...)
	p.Warnings = append(p.Warnings, code.Warnings...)
	p.environmentParts = append(p.environmentParts, interpreter.Parts()...)
	p.interpreters = append(p.interpreters, interpreter.Program())
	return code, nil
}

func (c *pythonCode) launch(ctx context.Context, launch *worker.Program) error {
	argv, sdkFolder, err := c.interpreter.Worker(ctx)
	if err != nil {
		return err
	}
	mounts, err := c.interpreter.Mounts(ctx)
	if err != nil {
		return err
	}
	launch.Argv, launch.Callbacks = c.environment.Command(argv, sdkFolder), c.wireCallbacks()
	launch.Mounts = append(append(launch.Mounts, sdkFolder), mounts...)
	launch.Tracking, err = json.Marshal(map[string]any{
		"project": c.project.Root, "ignore": append([]string{c.resolver.cache.Scratch()}, c.project.Ignore...),
		"dormant": c.code.Dormant, "dormant_values": c.code.DormantValues,
	})
	return err
}

func (c *pythonCode) attribute(ctx context.Context, observations []protocol.Observation) ([]record.Use, []protocol.Observation, error) {
	return c.interpreter.Attribute(ctx, c.code, observations)
}

func (c *pythonCode) state(ctx context.Context, view *source.View, use record.Use) (source.State, error) {
	switch use.Kind {
	case python.PackageUse:
		return c.interpreter.Package(ctx, view, use.Name, use.Members)
	case python.DataUse:
		return c.interpreter.Data(view, use.Name)
	case python.DistributionUse:
		return c.interpreter.Distribution(view, use.Name), nil
	case valuesUse:
		return source.State{Digest: c.code.Values(use.Name)}, nil
	case codeUse:
		return source.State{Digest: c.code.Whole(use.Name)}, nil
	default:
		return source.State{}, nil
	}
}

func (c *pythonCode) moduleFiles(stem string) []string { return c.interpreter.ModuleFiles(stem) }

func (c *pythonCode) loader() environment.Loader { return c.interpreter.Loader() }

func isPython(program string) bool {
	version, named := strings.CutPrefix(path.Base(program), "python")
	return named && strings.Trim(version, "0123456789.") == ""
}

// namedModules finds those of `python -m` and of code that is written into a command, as with -c or a here-document.
var namedModules = regexp.MustCompile(`[\s;"'](?:-m|import|from) +["']?((?:[A-Za-z_][\w.]*(?: as \w+)?(?:, *)?)+)`)

// addPython tracks a command that runs Python scripts. Nothing watches it or sets
// tripwires, so their modules count in full, as does each package that they name.
func (n *native) addPython(ctx context.Context, program string, files []string) error {
	interpreter, err := n.resolver.python(ctx, n.environment, program)
	if err != nil {
		return err
	}
	if n.argv[0] == program {
		n.argv[0] = interpreter.Program()
	}
	var packages []string
	for _, match := range namedModules.FindAllStringSubmatch(strings.Join(n.argv, " ")+"\n"+n.scripts, -1) {
		for module := range strings.SplitSeq(match[1], ",") {
			module, _, _ = strings.Cut(strings.TrimSpace(module), " ")
			if module == "" {
				continue
			}
			parts := append(strings.Split(module, "."), "__main__")
			packages = append(packages, parts[0])
			for i := range parts {
				files = append(files, interpreter.ModuleFiles(path.Join(parts[:i+1]...))...)
			}
		}
	}
	code, err := n.tracePython(ctx, interpreter, nil, files)
	if err != nil {
		return err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(packages, code.Outside...)))) {
		state, err := interpreter.Package(ctx, n.project.View, name, []string{python.Everything})
		if err != nil {
			return err
		}
		if state.Changed != 0 { // It has files, and is not the standard library's.
			value := strings.TrimSpace(state.Version + " " + state.Digest.String())
			n.environmentParts = append(n.environmentParts, graph.Part{Name: "package " + name, Value: value})
		}
	}
	return nil
}
