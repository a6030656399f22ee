package metewand

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// mapBytes is the size from which mapping a file is quicker than reading it.
const mapBytes = 1 << 20

// mappings holds the files that one call's inputs are views of.
type mappings [][]byte

// elements returns the last size bytes of a .npy file. The engine has checked
// that its header agrees with the tag, and that nothing follows the elements.
func (m *mappings) elements(path string, size int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	header := info.Size() - int64(size)
	if header <= 0 {
		return nil, fmt.Errorf("%s is too short for its array", path)
	}
	if m == nil || size < mapBytes {
		data := make([]byte, size)
		_, err := file.ReadAt(data, header)
		return data, err
	}
	data, err := syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", path, err)
	}
	*m = append(*m, data)
	return data[header:], nil
}

// touch takes the page faults that reading the arrays would cause.
func (m *mappings) touch() {
	page, sum := os.Getpagesize(), byte(0)
	for _, data := range *m {
		for at := 0; at < len(data); at += page {
			sum += data[at]
		}
	}
	runtime.KeepAlive(sum) // or the compiler would drop the reads
}

func (m *mappings) release() (err error) {
	for _, data := range *m {
		err = errors.Join(err, syscall.Munmap(data))
	}
	*m = nil
	return err
}

func npyHeader(descr string, a array) []byte {
	const start, alignment = "\x93NUMPY\x01\x00", 64
	var shape []string
	for _, length := range a.shape {
		shape = append(shape, strconv.Itoa(length))
	}
	if len(shape) == 1 {
		shape[0] += ","
	}
	fortran := "False"
	if a.fortran {
		fortran = "True"
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", descr, fortran, strings.Join(shape, ", "))
	for (len(start)+2+len(text)+1)%alignment != 0 {
		text += " "
	}
	return append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(text)+1)), text+"\n"...)
}
