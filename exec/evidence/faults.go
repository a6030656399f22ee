package evidence

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"metewand/rules/diag"
)

var (
	// ErrLeaseLost says that another writer took over a turn that seemed stalled. Nothing was written.
	ErrLeaseLost = errors.New("another build took over while this one was stalled")
	// ErrNoEvidence is wrapped by [Read] where nothing was ever built.
	ErrNoEvidence = errors.New("no evidence")

	errNewer = errors.New("it was written by a newer metewand")
)

// A damageError says that stored bytes cannot be believed.
type damageError struct {
	what  string
	cause error
}

func damaged(what string, cause error) error { return &damageError{what, cause} }

func (e *damageError) Error() string { return fmt.Sprintf("%s is damaged: %v", e.what, e.cause) }

// isDamage reports whether err blames the stored bytes rather than the machine.
func isDamage(err error) bool {
	_, ours := errors.AsType[*damageError](err)
	code := sqliteCode(err)
	return ours || code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB
}

// sqliteCode returns the primary result code in err, or zero.
func sqliteCode(err error) int {
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		return fault.Code() & 0xff
	}
	return 0
}

// describe adds to an error the folder and the way out.
func describe(dir string, err error) error {
	if _, located := errors.AsType[diag.List](err); err == nil || located || errors.Is(err, context.Canceled) {
		return err
	}
	var advice string
	switch code := sqliteCode(err); {
	case code == codes.SQLITE_FULL, errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		advice = "; the disk is full: free some space and try again, since all that was committed is kept"
	case code == codes.SQLITE_READONLY, errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		advice = "; the folder is read-only or not yours: change its permissions, or choose another --output-dir"
	case code == codes.SQLITE_IOERR, code == codes.SQLITE_CANTOPEN:
		advice = "; the disk may be full, failing or closed to you: mend that and try again, since all that was committed is kept"
	case code == codes.SQLITE_BUSY:
		advice = "; another program holds " + databaseFile + " locked: close it and try again"
	case isDamage(err):
		advice = "; run `metewand verify` to set the damage aside, and then build"
	}
	return fmt.Errorf("the evidence in %s: %w%s", dir, err, advice)
}

// rootCause returns what is wrong with damaged bytes, without the advice.
func rootCause(err error) error {
	if damage, ok := errors.AsType[*damageError](err); ok {
		return damage.cause
	}
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		return fault
	}
	return err
}
