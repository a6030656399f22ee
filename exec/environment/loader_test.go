package environment

import "testing"

func TestOnly32BitFoldersArePassedOver(t *testing.T) {
	for folder, want := range map[string]bool{
		"/usr/lib32": true, "/libx32": true, "/usr/lib/i386-linux-gnu": true, "/usr/lib/x86_64-linux-gnux32": true, "/opt/gcc/lib/32": true,
		"/usr/lib/x86_64-linux-gnu": false, "/opt/openblas-0.3.32/lib": false, "/opt/mkl/2032/lib": false,
	} {
		if is32Bit(folder) != want {
			t.Errorf("%s: 32-bit is %v", folder, !want)
		}
	}
}
