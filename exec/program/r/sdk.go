package r

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"metewand/exec/environment"
	"metewand/graph"
	"metewand/sdk"
)

const (
	describeScript = "inst/probe/describe.R"
	outlineScript  = "inst/probe/outline.R"
	installScript  = "inst/probe/install.R"
	workerScript   = "inst/worker/main.R"
	installedSpace = "r-installed/1"
	// patience bounds one run of a script. Start-up from a cold network drive can take most of a minute.
	patience = 2 * time.Minute
)

var sdkDigest = sync.OnceValue(func() graph.Key {
	files, _ := readAll(sdk.R())      // It is embedded.
	encoded, _ := json.Marshal(files) // It holds only bytes.
	return graph.Key(graph.Sum(encoded))
})

func readAll(folder fs.FS) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(folder, path)
		}
		return err
	})
}

// unpack writes the SDK's sources out from the binary.
func (in *Interpreter) unpack() (string, error) {
	folder, err := os.MkdirTemp(in.cache.Scratch(), "sdk-")
	if err != nil {
		return "", err
	}
	return folder, os.CopyFS(folder, sdk.R())
}

// Worker returns the command that starts a worker, and the folder of the SDK that it runs.
// A worker reads no start-up file, since none is keyed, but gets the libraries that they lead to.
func (in *Interpreter) Worker(ctx context.Context) (argv []string, sdkFolder string, err error) {
	if in.environment.Enter == nil && in.locate(in.project.View, "jsonlite") == "" {
		return nil, "", fmt.Errorf("a worker in R needs the package jsonlite, which %s does not find in %s: run install.packages(\"jsonlite\")",
			in.launcher, strings.Join(in.Libraries, ", "))
	}
	if sdkFolder, err = in.sdkFolder(); err != nil {
		return nil, "", err
	}
	library, err := in.installed.Do(true, func() (string, error) {
		library := filepath.Join(sdkFolder, "library")
		return library, in.install(ctx, library)
	})
	return append([]string{in.launcher, "--vanilla", filepath.Join(sdkFolder, workerScript), library}, in.Libraries...), sdkFolder, err
}

// install fills a library with the SDK, which R lays out and compiles only once for a cache.
func (in *Interpreter) install(ctx context.Context, library string) error {
	key := in.build.With(sdkDigest().String()).String()
	var files map[string][]byte
	if stored, found := in.cache.Memo(installedSpace, key); found && json.Unmarshal(stored, &files) == nil {
		for name, data := range files {
			path := filepath.Join(library, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
				return err
			}
		}
		return nil
	}
	if err := os.Mkdir(library, 0o755); err != nil {
		return err
	}
	if err := in.run(ctx, installScript, library); err != nil {
		return fmt.Errorf("cannot prepare the SDK for %s: %w", in.launcher, err)
	}
	files, err := readAll(os.DirFS(library))
	if err != nil {
		return err
	}
	stored, err := json.Marshal(files)
	in.cache.SetMemo(installedSpace, key, stored)
	return err
}

// ask has a script answer in a file, where nothing that start-up code prints can get in the way.
func (in *Interpreter) ask(ctx context.Context, script string, subject []byte, answer any) error {
	folder, err := os.MkdirTemp(in.cache.Scratch(), "r-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }() // What is left goes with the rest of the scratch folder.
	if err := os.WriteFile(filepath.Join(folder, "subject"), subject, 0o644); err != nil {
		return err
	}
	if err := in.run(ctx, script, folder); err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(folder, "answer"))
	if err != nil {
		return errors.New("it ended without an answer")
	}
	return json.Unmarshal(text, answer)
}

func (in *Interpreter) run(ctx context.Context, script, folder string) error {
	sdkFolder, err := in.sdkFolder()
	if err != nil {
		return err
	}
	options := []string{"--vanilla", "--default-packages=NULL"}
	if script == describeScript {
		options = nil
	}
	argv := slices.Concat([]string{in.launcher}, options, []string{filepath.Join(sdkFolder, script), sdkFolder, folder})
	argv = in.environment.Command(argv, sdkFolder, folder)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it did not answer within %v", patience))
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Env, command.WaitDelay = in.project.Root, in.environment.Variables.List(), time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that a wrapper's children end with it
	command.Cancel = func() error { return environment.Kill(command.Process) }
	said, err := command.CombinedOutput()
	switch lines := strings.Split(strings.TrimSpace(string(said)), "\n"); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(said) == 0:
		return err
	default:
		return fmt.Errorf("it ended, saying: %.1000s", strings.Join(lines[max(0, len(lines)-4):], "\n"))
	}
}
