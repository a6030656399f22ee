package evidence

import "golang.org/x/sys/unix"

// networkFilesystem names the filesystem of dir if several hosts can mount it.
func networkFilesystem(dir string) string {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil {
		return ""
	}
	return networkMagic(uint32(info.Type))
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
