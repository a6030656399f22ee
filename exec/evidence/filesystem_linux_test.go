package evidence

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyNetworkFilesystemsAreNamed(t *testing.T) {
	for magic, want := range map[uint32]string{
		unix.NFS_SUPER_MAGIC: "NFS", unix.CIFS_SUPER_MAGIC: "SMB", unix.EXT4_SUPER_MAGIC: "", unix.OVERLAYFS_SUPER_MAGIC: "", unix.TMPFS_MAGIC: "",
	} {
		if got := networkMagic(magic); got != want {
			t.Errorf("%#x: got %q, want %q", magic, got, want)
		}
	}
}

func TestOnlyFUSEMountsOfOtherHostsAreNamed(t *testing.T) {
	for filesystem, want := range map[string]string{
		"fuse.sshfs me@host:/data": "sshfs", `fuse sshfs\043host:`: "sshfs", "fuse mountpoint-s3": "mountpoint-s3", "fuse https://host/dav": "fuse",
		"fuseblk /dev/sdb1": "", "fuse.gocryptfs /home/me/.vault": "", "fuse.mergerfs a:b": "", "virtiofs share": "", "": "",
	} {
		mounts := "40 30 0:5 / /other rw - fuse.rclone drive: rw\n41 30 0:51 / /mnt/a\\040b rw shared:7 - " + filesystem + " rw\n"
		if got := networkFUSE(mounts, "0:51"); got != want {
			t.Errorf("%s: got %q, want %q", filesystem, got, want)
		}
	}
}
