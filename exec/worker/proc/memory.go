package proc

import (
	"bytes"
	"os"
	"strconv"
)

// A Status is what /proc/PID/status says. Sizes are resident bytes.
type Status struct {
	Resident, Peak int64
	Threads        int
}

// ReadStatus reports false if the process has ended.
func ReadStatus(pid int) (Status, bool) {
	text, _ := os.ReadFile(file(pid, "status")) // no text is no status
	return parseStatus(text)
}

func parseStatus(text []byte) (Status, bool) {
	status := Status{Resident: size(text, "VmRSS"), Peak: size(text, "VmHWM"), Threads: int(number(text, "Threads"))}
	return status, status.Peak > 0
}

// Exceeds reports whether processes together hold more than limit bytes, or one of them ever did.
func Exceeds(pids []int, limit int64) bool {
	var total int64
	for _, pid := range pids {
		status, _ := ReadStatus(pid)
		if status.Peak > limit {
			return true
		}
		total += status.Resident
	}
	// Forks share pages. Counting each once is slow, so it is left until now, and
	// done twice, since the share of one that exits meanwhile is counted again.
	return total > limit && proportional(pids) > limit && proportional(pids) > limit
}

func proportional(pids []int) (total int64) {
	for _, pid := range pids {
		text, _ := os.ReadFile(file(pid, "smaps_rollup"))
		total += size(text, "Pss")
	}
	return total
}

// Available returns the bytes of memory that the machine could still give out, or zero if unknown.
func Available() int64 {
	text, _ := os.ReadFile("/proc/meminfo")
	return size(text, "MemAvailable")
}

// line returns what follows "name:" on any line but the first.
func line(text []byte, name string) []byte {
	_, rest, _ := bytes.Cut(text, []byte("\n"+name+":"))
	value, _, _ := bytes.Cut(rest, []byte("\n"))
	return value
}

func number(text []byte, name string) int64 {
	value, _ := strconv.ParseInt(string(bytes.Trim(line(text, name), " \tkB")), 10, 64)
	return value
}

func size(text []byte, name string) int64 { return number(text, name) << 10 }
