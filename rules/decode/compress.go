package decode

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"io"
	"strings"
)

// decompress goes by content, since browsers and servers unpack files without renaming them.
func decompress(file io.Reader) (io.Reader, error) {
	source := &watched{Reader: file}
	buffered := bufio.NewReaderSize(source, 64<<10)
	head, _ := buffered.Peek(10) // A short file is judged by its format.
	switch magic := string(head); {
	case source.failure != nil:
		return nil, source.failure
	case strings.HasPrefix(magic, "\x1f\x8b"):
		reader, err := gzip.NewReader(buffered)
		archive := unpacked{reader, source, "gzip"}
		return archive, archive.blame(err)
	case strings.HasPrefix(magic, "BZh") && strings.HasSuffix(magic, "1AY&SY"):
		return unpacked{bzip2.NewReader(buffered), source, "bzip2"}, nil
	case strings.HasPrefix(magic, "\xfd7zXZ\x00"), strings.HasPrefix(magic, "\x28\xb5\x2f\xfd"):
		return nil, fault(0, "unpack it, or compress it with gzip or bzip2", "the file is compressed with xz or zstd")
	}
	return buffered, nil
}

// watched remembers a failure to read, which is the machine's fault and not the file's.
type watched struct {
	io.Reader
	failure error
}

func (w *watched) Read(data []byte) (int, error) {
	n, err := w.Reader.Read(data)
	if err != nil && err != io.EOF {
		w.failure = err
	}
	return n, err
}

type unpacked struct {
	reader io.Reader
	source *watched
	kind   string
}

func (u unpacked) Read(data []byte) (int, error) {
	n, err := u.reader.Read(data)
	return n, u.blame(err)
}

func (u unpacked) blame(err error) error {
	switch {
	case err == nil || err == io.EOF:
		return err
	case u.source.failure != nil:
		return u.source.failure
	}
	return damaged(u.kind, err)
}

func damaged(kind string, err error) error {
	return fault(0, "get a new copy", "the %s data is damaged or cut short (%v)", kind, err)
}
