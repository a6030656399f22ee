package python

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"metewand/graph"
	"metewand/sdk"
)

const (
	sdkPackage    = "metewand"
	probeScript   = "_probe.py"
	analyzePrefix = "_analyze" // of the modules that make outlines
	workerScript  = "_main.py"
	bytecodeSpace = "python-bytecode/1"
)

func sdkDigest(name string) graph.Digest {
	data, _ := fs.ReadFile(sdk.Python(), path.Join(sdkPackage, name)) // It is embedded.
	return graph.Sum(data)
}

// unpack writes the SDK out from the binary. Doing so for each build is as
// quick as verifying a copy that was kept, and cannot meet a damaged one.
func (in *Interpreter) unpack() (string, error) {
	folder, err := os.MkdirTemp(in.cache.Scratch(), "sdk-")
	if err != nil {
		return "", err
	}
	return folder, os.CopyFS(folder, sdk.Python())
}

// installBytecode spares each worker the compiling of the SDK.
func (in *Interpreter) installBytecode(ctx context.Context, folder string) error {
	paths, err := fs.Glob(sdk.Python(), sdkPackage+"/_*.py")
	if err != nil {
		return err
	}
	key := func(name string) string { return in.build.With(name, sdkDigest(name).String()).String() }
	bytecode := map[string][]byte{}
	var missing []string
	for _, file := range paths {
		name := path.Base(file)
		if name == probeScript || strings.HasPrefix(name, analyzePrefix) || name == workerScript {
			continue
		}
		var found bool
		if bytecode[name], found = in.cache.Memo(bytecodeSpace, key(name)); !found {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		compiled, err := ask[[]byte](ctx, &in.helper, "compile", missing...)
		if err != nil {
			return in.fault(err)
		}
		for i, name := range missing {
			bytecode[name] = compiled[i]
			in.cache.SetMemo(bytecodeSpace, key(name), compiled[i])
		}
	}
	target := filepath.Join(folder, sdkPackage, "__pycache__")
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	for name, data := range bytecode {
		name = strings.TrimSuffix(name, "py") + in.CacheTag + ".pyc"
		if err := os.WriteFile(filepath.Join(target, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Worker returns the command that starts a worker, and the folder of the SDK that it runs.
func (in *Interpreter) Worker(ctx context.Context) (argv []string, sdkFolder string, err error) {
	sdkFolder, err = in.compiledSDK.Do(true, func() (string, error) {
		folder, err := in.sdkFolder()
		if err != nil {
			return "", err
		}
		return folder, in.installBytecode(ctx, folder)
	})
	// Unbuffered, so that a killed fork loses nothing that C code printed.
	return []string{in.Program(), "-u", filepath.Join(sdkFolder, sdkPackage, workerScript)}, sdkFolder, err
}
