package worker

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	logEnds  = 512 << 10 // bytes kept at each end of a log
	logChunk = 64 << 10  // a pipe's usual capacity
	// logBacklog is the most that a pipe can hold, in chunks. Reading no further
	// keeps a thread that never stops printing from holding up the engine.
	logBacklog = 16
)

// A log keeps both ends of what is written to it.
type log struct {
	head, tail []byte
	size       int64
}

func (l *log) write(text []byte) {
	l.size += int64(len(text))
	room := min(logEnds-len(l.head), len(text))
	l.head = append(l.head, text[:room]...)
	if l.tail = append(l.tail, text[room:]...); len(l.tail) > 4*logEnds {
		l.tail = l.tail[:copy(l.tail, l.tail[len(l.tail)-logEnds:])]
	}
}

// take returns the text and empties the log.
func (l *log) take() []byte {
	var gap []byte
	if omitted := l.size - 2*logEnds; omitted > 0 {
		gap = fmt.Appendf(nil, "\n[%d bytes omitted]\n", omitted)
	}
	text := slices.Concat(l.head, gap, l.tail[max(0, len(l.tail)-logEnds):])
	*l = log{}
	return text
}

// A logPipe reads a process's standard output and error.
type logPipe struct {
	log
	fd int // -1 once every writer has gone
	// mark, if set, ends each call's log. Reading pauses there until [logPipe.cut].
	mark   []byte
	paused bool
	held   []byte // read, but after a mark or perhaps the start of one
}

// read takes one chunk from the pipe, and reports whether there was any.
func (p *logPipe) read() bool {
	if p.paused || p.fd < 0 {
		return false
	}
	p.held = slices.Grow(p.held, logChunk)
	n, err := unix.Read(p.fd, p.held[len(p.held):len(p.held)+logChunk])
	if n == 0 && err == nil {
		closeFD(&p.fd)
	}
	if n <= 0 {
		return false
	}
	p.held = p.held[:len(p.held)+n]
	p.advance()
	return true
}

// advance moves into the log what surely belongs to the current call.
func (p *logPipe) advance() {
	text, skip := len(p.held), 0
	if p.mark != nil {
		if at := bytes.Index(p.held, p.mark); at >= 0 {
			text, skip, p.paused = at, len(p.mark), true
		} else {
			text = max(0, text-len(p.mark)+1)
		}
	}
	p.write(p.held[:text])
	p.held = p.held[:copy(p.held, p.held[text+skip:])]
}

// cut returns the log of the call that has just ended, and starts the next one's.
func (p *logPipe) cut() []byte {
	p.drain()
	if !p.paused {
		p.write(p.held)
		p.held = p.held[:0]
	}
	text := p.take()
	p.paused = false
	p.advance()
	return text
}

// lastWords returns the end of the log, to follow a message: it is all that a
// program which does not speak the protocol can say about its failure.
func (p *logPipe) lastWords() string {
	const size, lines = 2 << 10, 10
	p.drain()
	text := slices.Concat(p.head[max(0, len(p.head)-size):], p.tail[max(0, len(p.tail)-size):])
	last := bytes.Split(bytes.TrimSpace(text[max(0, len(text)-size):]), []byte("\n"))
	if words := bytes.Join(last[max(0, len(last)-lines):], []byte("\n")); len(words) > 0 {
		return ": " + string(bytes.ToValidUTF8(words, []byte("?")))
	}
	return ""
}

func (p *logPipe) drain() {
	for range logBacklog {
		if !p.read() {
			return
		}
	}
}
