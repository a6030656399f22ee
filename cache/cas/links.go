package cas

import (
	"errors"
	"os"
	"sync"
	"time"

	"metewand/cache/disk"
	"metewand/graph"
)

// linkBytes is the size from which a checkout shares a file with the store. Below
// it a copy costs little, and spares making the data again if a worker damages it.
const linkBytes = 16 << 20

// isLarge is false for a program, whose mode would be the store's too.
func isLarge(file graph.File) bool { return file.Size >= linkBytes && !file.Executable }

// link gives a stored file a second name. It reports false where the file system cannot.
func (s *Store) link(file graph.File, to string) (bool, error) {
	if !s.disposable || os.Link(s.Path(file.Digest), to) != nil {
		return false, nil
	}
	if !s.vouch(to, file) {
		return true, s.damaged(file.Digest)
	}
	return true, nil
}

type inode struct{ device, number uint64 }

// A verdict is what hashing a large file showed, and holds while its stamp does.
type verdict struct {
	sync.Mutex
	stamp  disk.Stamp
	digest graph.Digest // zero if it was damaged
}

// vouch reports whether a large file has its content, and leaves it read-only.
// Its stamp also moves when the store reads it, or it gains or loses a name, so
// a moved stamp calls for a hash and is no proof of damage. All its names share the verdict.
func (s *Store) vouch(path string, want graph.File) bool {
	stamp, err := disk.StampOf(path)
	if err != nil || stamp.Size != want.Size {
		return false
	}
	known, _ := s.verdicts.LoadOrStore(inode{stamp.Device, stamp.Inode}, &verdict{})
	v := known.(*verdict)
	v.Lock()
	defer v.Unlock()
	if stamp, err = disk.StampOf(path); err != nil || stamp == v.stamp {
		return err == nil && v.digest == want.Digest
	}
	// Stamping comes first, so that a write during the hash moves the stamp again.
	v.digest = graph.Digest{}
	if v.stamp, err = protect(path, readOnlyMode(want)); err == nil && hasContent(path, want) {
		v.digest = want.Digest
	}
	return v.digest == want.Digest
}

// protect sets a file's mode and stamps it. Its modification time is set a little
// into the past, so that even a write within this tick moves the stamp.
func protect(path string, mode os.FileMode) (disk.Stamp, error) {
	if err := errors.Join(os.Chmod(path, mode), os.Chtimes(path, time.Time{}, time.Now().Add(-disk.SettleTime))); err != nil {
		return disk.Stamp{}, err
	}
	return disk.StampOf(path)
}
