//go:build !linux

package warden

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

func workerAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func takeOffice(bool) error { return nil }

func pin([]int) error { return nil }

// CanGoOffline reports false: only Linux has network namespaces.
func CanGoOffline() bool { return false }

func offline() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
