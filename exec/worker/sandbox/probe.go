package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"metewand/exec/worker/warden"
)

// A Memory keeps notes from one build to the next.
type Memory interface {
	Memo(space, key string) ([]byte, bool)
	SetMemo(space, key string, value []byte)
}

const proofSpace = "sandbox-works/1"

// Find returns the path of a bubblewrap that has been seen to work. The proof is
// kept in memory, unless that is nil, until the program, the user or the boot changes, so
// that a build with nothing to do need not run it.
func Find(ctx context.Context, memory Memory) (string, error) {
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
	claim := fmt.Sprintln(bwrap, info.Size(), info.ModTime().UnixNano(), os.Geteuid(), string(boot))
	if memory != nil {
		if kept, _ := memory.Memo(proofSpace, bwrap); string(kept) == claim {
			return bwrap, nil
		}
	}
	if err := try(ctx, bwrap); err != nil {
		return "", fmt.Errorf("bwrap does not work here: %w", err)
	}
	if memory != nil {
		memory.SetMemo(proofSpace, bwrap, []byte(claim))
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
