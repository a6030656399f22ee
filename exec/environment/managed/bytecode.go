package managed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// isBytecode holds for a file that Python runs in place of a source, and writes
// anew where it is missing. One in Nix's store counts as any installed file does.
func isBytecode(path string) bool {
	return strings.HasSuffix(path, ".pyc") && filepath.Base(filepath.Dir(path)) == "__pycache__" && !strings.Contains(path, "/nix/store/")
}

// dropForeignBytecode deletes the bytecode that is not as it was installed, and reports whether
// there was any. Refusing it would be wrong: Python itself may have written it, and nothing tells.
func (j *job) dropForeignBytecode(seen *survey, installed inventory) (dropped bool, err error) {
	for _, file := range seen.bytecode {
		if was := installed[file.path].Content; was != "" {
			if content, err := j.content(file); err == nil && content == was {
				continue
			}
		}
		if err := os.Remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, fmt.Errorf("cannot delete bytecode that was not installed: %w", err)
		}
		dropped = true
	}
	return dropped, nil
}

// compileBytecode spares a method the compiling of its packages, which would else follow each [job.dropForeignBytecode].
func compileBytecode(ctx context.Context, j *job, made *installation, folder string) error {
	if !isMissing(made.Python) {
		python := &tool{made.Python, folder, made.Variables, j}
		// Packages ship files that are not meant to compile.
		_, _, _ = python.run(ctx, "-I", "-m", "compileall", "-qq", "-f", "-j0", folder)
	}
	return ctx.Err()
}
