//go:build !faults

package disk

// Step is called before each write, sync and rename, by this package and by
// stores that reach the disk through a library. It does nothing, except in a
// binary built with the tag "faults": see step_faults.go.
func Step(Op, string) error { return nil }
