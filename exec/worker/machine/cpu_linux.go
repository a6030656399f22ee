package machine

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"runtime"
	"strings"
)

func cpuModel() string {
	info, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return runtime.GOARCH
	}
	defer func() { _ = info.Close() }()
	return parseCPUModel(info)
}

// parseCPUModel reads the first processor only: the kernel may ask each for its frequency.
func parseCPUModel(info io.Reader) string {
	fields := map[string]string{}
	for lines := bufio.NewScanner(info); lines.Scan() && lines.Text() != ""; {
		name, value, _ := strings.Cut(lines.Text(), ":")
		fields[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	// ARM has numbers in place of a name.
	return cmp.Or(fields["model name"], fields["cpu"],
		strings.TrimSpace(runtime.GOARCH+" "+fields["CPU implementer"]+" "+fields["CPU part"]))
}

func cpuCount() int { return cmp.Or(len(cpuList("online")), runtime.NumCPU()) }
