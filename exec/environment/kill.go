package environment

import (
	"os"
	"syscall"

	"metewand/exec/worker/proc"
)

// Kill ends the leader of a process group, which has not been waited for, and all that it started.
// The group alone is not enough: Apptainer puts the process that mounts its image in another.
func Kill(leader *os.Process) error {
	below := proc.Descendants(leader.Pid)
	err := syscall.Kill(-leader.Pid, syscall.SIGKILL)
	for _, pid := range below {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may have gone with the group.
	}
	return err
}
