//go:build faults

package disk

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// steps counts the steps of the whole process that DISK_FAULT selects.
var steps atomic.Int64

// Step injects the fault that the variable DISK_FAULT describes:
//
//	ACTION:OP:N[:TEXT]
//
// It counts the steps of kind OP (write, sync, rename or any) whose path
// contains TEXT. At the Nth, counted from 1, ACTION happens: "kill" is SIGKILL,
// "fail" is one I/O error, and "full" is a full disk from then on.
//
// If DISK_FAULT_LOG names a file, each step appends "OP PATH" to it and a fault
// appends "fault ACTION", so a campaign learns how many steps there are.
func Step(op Op, path string) error {
	logStep(string(op), path)
	plan := os.Getenv("DISK_FAULT")
	if plan == "" {
		return nil
	}
	fields := append(strings.SplitN(plan, ":", 4), "", "", "")
	action, kind, text := fields[0], Op(fields[1]), fields[3]
	at, err := strconv.ParseInt(fields[2], 10, 64)
	if err != nil || action != "kill" && action != "fail" && action != "full" {
		return fmt.Errorf("DISK_FAULT is %q: expected kill|fail|full:OP:N[:TEXT]", plan)
	}
	if kind != op && kind != "any" || !strings.Contains(path, text) {
		return nil
	}
	if n := steps.Add(1); n < at || n > at && action == "fail" {
		return nil
	}
	logStep("fault", action)
	switch action {
	case "kill":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	case "full":
		return &fs.PathError{Op: string(op), Path: path, Err: syscall.ENOSPC}
	default:
		return &fs.PathError{Op: string(op), Path: path, Err: syscall.EIO}
	}
}

func logStep(words ...any) {
	log, err := os.OpenFile(os.Getenv("DISK_FAULT_LOG"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return
	}
	defer log.Close()
	fmt.Fprintln(log, words...)
}
