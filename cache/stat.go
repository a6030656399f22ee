package cache

import (
	"bytes"
	"encoding/binary"
	"time"

	"metewand/cache/disk"
	"metewand/graph"
)

// FileDigest returns the digest of the regular file at path, following links.
// It reads the file only if its device, inode, size, modification time or change
// time differ from last time, or if it was too fresh then for those to be trusted.
func (c *Cache) FileDigest(path string) (graph.Digest, error) {
	now := time.Now()
	stamp, err := disk.StampOf(path)
	if err != nil {
		return graph.Digest{}, err
	}
	key := appendWords([]byte{stampTag}, stamp.Device, stamp.Inode)
	state := appendWords(nil, uint64(stamp.Size), uint64(stamp.Modified), uint64(stamp.Changed))
	if value, found := c.db.get(key); found && len(value) == len(state)+len(graph.Digest{}) && bytes.HasPrefix(value, state) {
		return graph.Digest(value[len(state):]), nil
	}
	digest, size, err := sumFile(path)
	if err != nil {
		return graph.Digest{}, err
	}
	// The size exposes files whose content the kernel makes up as they are read.
	if again, err := disk.StampOf(path); err == nil && again == stamp && size == stamp.Size && stamp.Settled(now) {
		c.db.set(key, append(state, digest[:]...))
	}
	return digest, nil
}

func sumFile(path string) (graph.Digest, int64, error) {
	file, err := disk.OpenRegular(path)
	if err != nil {
		return graph.Digest{}, 0, err
	}
	defer file.Close()
	return graph.SumReader(file)
}

func appendWords(to []byte, words ...uint64) []byte {
	for _, word := range words {
		to = binary.BigEndian.AppendUint64(to, word)
	}
	return to
}
