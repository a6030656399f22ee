package cgroup

import (
	"math"
	"path/filepath"
	"strconv"
	"strings"
)

// MemoryLimit returns the tightest limit that a container or a batch system has put on us.
func MemoryLimit() int64 { return memoryLimit(mount, read("/proc/self", "cgroup")) }

func memoryLimit(root, listing string) int64 {
	tightest := int64(math.MaxInt64)
	for controller, file := range map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"} {
		for group, found := membership(listing, controller); found; group, found = filepath.Dir(group), group != filepath.Dir(group) {
			if limit, err := strconv.ParseInt(strings.TrimSpace(read(filepath.Join(root, controller, group), file)), 10, 64); err == nil {
				tightest = min(tightest, limit)
			}
		}
	}
	return tightest
}
