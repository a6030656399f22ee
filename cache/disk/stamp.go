package disk

import (
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// SettleTime is the coarsest tick of a filesystem's clock. A file that changed
// more recently could change again and keep its stamp.
const SettleTime = 2 * time.Second

// A Stamp is what stat(2) says of a file. The change time is what exposes an
// edit of the same size whose modification time was put back.
type Stamp struct {
	Device, Inode     uint64
	Size              int64
	Modified, Changed int64 // nanoseconds since 1970
}

// StampOf stamps the file at path, following links.
func StampOf(path string) (Stamp, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	for errors.Is(err, unix.EINTR) {
		err = unix.Stat(path, &stat)
	}
	if err != nil {
		return Stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return Stamp{widen(stat.Dev), stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()}, nil
}

// Settled reports whether any change after now would give another stamp.
func (s Stamp) Settled(now time.Time) bool {
	limit := now.Add(-SettleTime).UnixNano()
	// A modification time far ahead came from an archive or another clock: a write now would replace it.
	return s.Changed < limit && (s.Modified < limit || s.Modified > now.Add(time.Hour).UnixNano())
}

// widen hides that the type of a device number depends on the system.
func widen[T int32 | uint32 | uint64](n T) uint64 { return uint64(n) }
