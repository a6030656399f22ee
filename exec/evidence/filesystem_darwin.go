package evidence

import "golang.org/x/sys/unix"

// networkFilesystem names the filesystem of dir if several hosts can mount it.
func networkFilesystem(dir string) string {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil || info.Flags&unix.MNT_LOCAL != 0 {
		return ""
	}
	return unix.ByteSliceToString(info.Fstypename[:])
}
