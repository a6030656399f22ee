package evidence

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// networkFilesystem names the filesystem of dir if several hosts can mount it.
func networkFilesystem(dir string) string {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil {
		return ""
	}
	if info.Type != unix.FUSE_SUPER_MAGIC {
		return networkMagic(uint32(info.Type))
	}
	var stat unix.Stat_t
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil || unix.Stat(dir, &stat) != nil {
		return ""
	}
	return networkFUSE(string(mounts), fmt.Sprintf("%d:%d", unix.Major(stat.Dev), unix.Minor(stat.Dev)))
}

func networkMagic(magic uint32) string {
	return map[uint32]string{
		unix.NFS_SUPER_MAGIC:   "NFS",
		unix.SMB_SUPER_MAGIC:   "SMB",
		unix.SMB2_SUPER_MAGIC:  "SMB",
		unix.CIFS_SUPER_MAGIC:  "SMB",
		unix.CEPH_SUPER_MAGIC:  "Ceph",
		unix.AFS_SUPER_MAGIC:   "AFS",
		unix.AFS_FS_MAGIC:      "AFS",
		unix.OCFS2_SUPER_MAGIC: "OCFS2",
		0x01161970:             "GFS2",
		0x0bd00bd0:             "Lustre",
		0x19830326:             "BeeGFS",
		0x47504653:             "GPFS",
	}[magic]
}

// networkDaemons are the names under which FUSE programs mount other hosts' files.
// The rest are let through, since FUSE also serves local disks, encryption and containers.
const networkDaemons = `sshfs rclone gvfsd-fuse kio-fuse curlftpfs smbnetfs davfs s3fs goofys geesefs mountpoint-s3 gcsfuse
	blobfuse blobfuse2 juicefs seaweedfs glusterfs ceph-fuse mfs lizardfs alluxio-fuse daos quobyte eos`

// networkFUSE names the FUSE mount of a device if its type, or its source, is that of a network.
// The lines of mountinfo are described in proc(5).
func networkFUSE(mountinfo, device string) string {
	for line := range strings.Lines(mountinfo) {
		before, after, _ := strings.Cut(line, " - ")
		mount, filesystem := strings.Fields(before), strings.Fields(after)
		if len(mount) < 3 || mount[2] != device || len(filesystem) < 2 {
			continue
		}
		// Older programs give no subtype, and put their name first in the source, as in "sshfs#host:".
		daemon, typed := strings.CutPrefix(filesystem[0], "fuse.")
		if !typed {
			daemon, _, _ = strings.Cut(strings.ReplaceAll(filesystem[1], `\043`, "#"), "#")
		}
		switch {
		case slices.Contains(strings.Fields(networkDaemons), daemon):
			return daemon
		case strings.Contains(filesystem[1], "://"):
			return filesystem[0]
		}
	}
	return ""
}
