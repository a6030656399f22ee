package remote

import (
	"context"
	"io"
)

// Traffic counts the bytes that have crossed the wire.
type Traffic struct{ Downloaded, Uploaded int64 }

// moved accounts for bytes, which is also what keeps patience from running out.
func (l *link) moved(down, up int) {
	l.patience.earn(timeFor(int64(down+up), slowestRate))
	l.trafficMutex.Lock()
	defer l.trafficMutex.Unlock()
	l.traffic.Downloaded += int64(down)
	l.traffic.Uploaded += int64(up)
	if l.progress != nil && down+up > 0 {
		l.progress(l.traffic)
	}
}

type downloadMeter struct {
	ctx    context.Context
	link   *link
	body   io.Reader
	ended  func()
	broken error // of the transfer, as opposed to what its consumer makes of it
}

func (m *downloadMeter) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	if m.ctx.Err() != nil {
		n, err = 0, m.ctx.Err()
	}
	m.link.moved(n, 0)
	if err == io.EOF {
		m.ended()
	} else if err != nil {
		m.broken = err
	}
	return n, err
}

type uploadMeter struct {
	ctx     context.Context
	link    *link
	content io.ReaderAt
}

func (m uploadMeter) ReadAt(p []byte, offset int64) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.content.ReadAt(p, offset)
	m.link.moved(0, n)
	return n, err
}
