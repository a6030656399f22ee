package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"metewand/exec/worker/warden"
)

// Find returns the path of a bubblewrap that has been seen to work. The proof is
// kept in the folder memory until the program, the user or the boot changes, so
// that a build with nothing to do need not run it.
func Find(ctx context.Context, memory string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("the sandbox needs Linux")
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("bwrap is not on PATH: install bubblewrap")
	}
	info, err := os.Stat(bwrap)
	if err != nil {
		return "", err
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // the rest still tells much
	proof, claim := filepath.Join(memory, "sandbox-works"), fmt.Sprintln(bwrap, info.Size(), info.ModTime().UnixNano(), os.Geteuid(), string(boot))
	if kept, err := os.ReadFile(proof); err == nil && string(kept) == claim {
		return bwrap, nil
	}
	if err := try(ctx, bwrap); err != nil {
		return "", fmt.Errorf("bwrap does not work here: %w", err)
	}
	if os.MkdirAll(memory, 0o755) == nil {
		_ = os.WriteFile(proof, []byte(claim), 0o644) // without it we only try again
	}
	return bwrap, nil
}

func try(ctx context.Context, bwrap string) error {
	command, err := Spec{}.Command(bwrap)
	if err != nil {
		return err
	}
	w, err := warden.Start(ctx, warden.Options{Wrapper: command})
	if err != nil {
		return err
	}
	w.Dismiss()
	w.Wait()
	return nil
}
