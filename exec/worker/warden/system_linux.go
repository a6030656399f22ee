package warden

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable stays right even if the binary is replaced or deleted during a build.
func executable() (string, error) { return "/proc/self/exe", nil }

func workerAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL}
}

func takeOffice(offline bool) error {
	if offline {
		// Some systems deny this in a user namespace. Workers then lack even a loopback.
		_ = raiseLoopback()
		if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// raiseLoopback lets the processes of one worker talk to each other.
func raiseLoopback() error {
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket))
}

// pin sets the affinity of this thread, which the next worker inherits from its first instruction.
func pin(cpus []int) error {
	if len(cpus) == 0 {
		return nil
	}
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return unix.SchedSetaffinity(0, &set)
}

// CanGoOffline reports whether this user may make a network namespace. It runs no program.
func CanGoOffline() bool { return permitted(offline()) }

// offline avoids a user namespace where it can, since root would lose its rights to others' files in one.
func offline() *syscall.SysProcAttr {
	plain := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
	if permitted(plain) {
		return plain
	}
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWNET | unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
}

// permitted takes every step of starting a process but the last, which fails on a path that cannot exist.
func permitted(attributes *syscall.SysProcAttr) bool {
	_, err := syscall.ForkExec("/dev/null/nothing", []string{"nothing"}, &syscall.ProcAttr{Sys: attributes})
	return errors.Is(err, unix.ENOTDIR)
}
