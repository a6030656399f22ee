// Package sandbox writes the bubblewrap command that shows a method only what it has declared.
package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// self is where our binary appears, to serve as the sandbox's first process.
const self = "/run/mw-warden"

// A Spec says what a sandbox shows beyond the system's programs and libraries.
type Spec struct {
	ReadOnly []string          // at their own paths; those that are missing are left out
	Binds    map[string]string // read-only, from a path inside to the host's
	Writable string            // at its own path
	Temp     string            // at /tmp
	// Hidden folders stay unseen even inside one that is shown, such as a project in /usr/src.
	Hidden        []string
	Network, GPUs bool
}

// A mount is one of bubblewrap's operations on a path.
type mount struct{ option, source, target string }

// Command returns the command that runs our own binary in a sandbox.
func (s Spec) Command(bwrap string) ([]string, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := []string{bwrap, "--unshare-all", "--as-pid-1", "--cap-drop", "ALL", "--ro-bind", binary, self}
	if s.Network {
		command = append(command, "--share-net")
	}
	var seals []string // after everything has been mounted
	for _, m := range s.mounts() {
		if m.option == "--tmpfs" {
			seals = append(seals, "--remount-ro", m.target)
		}
		command = append(command, m.option)
		if m.source != "" {
			command = append(command, m.source)
		}
		command = append(command, m.target)
	}
	return slices.Concat(command, seals, []string{"--remount-ro", "/", "--chdir", "/", self}), nil
}

func (s Spec) mounts() []mount {
	mounts := []mount{{"--proc", "", "/proc"}, {"--dev", "", "/dev"}}
	if s.Writable != "" {
		mounts = append(mounts, mount{"--bind", s.Temp, "/tmp"}, mount{"--bind", s.Writable, s.Writable})
	}
	for _, inside := range slices.Sorted(maps.Keys(s.Binds)) {
		mounts = append(mounts, mount{"--ro-bind", s.Binds[inside], inside})
	}
	if s.GPUs {
		devices, _ := filepath.Glob("/dev/nvidia*") // the pattern is valid
		for _, device := range devices {
			mounts = append(mounts, mount{"--dev-bind", device, device})
		}
	}
	for _, path := range withRealPaths(slices.Concat(s.system(), s.ReadOnly)) {
		mounts = append(mounts, mount{"--ro-bind", path, path})
	}
	for _, path := range withRealPaths(s.Hidden) {
		mounts = append(mounts, mount{"--tmpfs", "", path})
	}
	return needed(mounts)
}

// system lists what programs need in order to start, and none of the machine's data.
func (s Spec) system() []string {
	paths := []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys/devices/system/cpu"}
	settings := []string{"ld.so.cache", "ld.so.conf", "ld.so.conf.d", "alternatives", "localtime", "timezone", "R", "fonts"}
	if s.Network {
		settings = append(settings, "resolv.conf", "hosts", "nsswitch.conf", "services", "ssl/certs", "pki/tls/certs", "pki/ca-trust")
	}
	for _, name := range settings {
		paths = append(paths, "/etc/"+name)
	}
	if s.GPUs {
		paths = append(paths, "/sys/bus/pci", "/sys/devices", "/sys/module")
	}
	return paths
}

// withRealPaths drops the paths that do not exist, and adds where links lead.
func withRealPaths(paths []string) (found []string) {
	for _, path := range paths {
		if real, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			found = append(found, filepath.Clean(path), real)
		}
	}
	return found
}

// needed puts parents first, and drops each mount that would change nothing:
// showing what is shown, which fails on a link, or hiding what is not.
func needed(mounts []mount) (kept []mount) {
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(len(a.target), len(b.target)) })
	for _, m := range mounts {
		var cover mount
		for _, earlier := range kept {
			if earlier.target == m.target || strings.HasPrefix(m.target, earlier.target+"/") {
				cover = earlier
			}
		}
		shown := cover.option == "--ro-bind"
		if m.option == "--tmpfs" && !shown || m.option == "--ro-bind" && m.source == m.target && shown {
			continue
		}
		kept = append(kept, m)
	}
	return kept
}
