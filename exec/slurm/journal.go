package slurm

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"metewand/cache/disk"
	"metewand/exec/build"
)

// A runID names one run of a task. A task that is requeued runs again, perhaps
// while its first run lives on in a node that Slurm has given up.
type runID struct{ task, run int }

func (id runID) String() string { return fmt.Sprintf("%d.%d", id.task, id.run) }

// An entry is a line in the journal of a run, which that run alone appends to. One field is set.
type entry struct {
	Node    string       `json:"node,omitempty"` // first
	Started *build.Start `json:"started,omitempty"`
	Parcel  int          `json:"parcel,omitempty"` // counts from 1, and follows the parcel itself
	Ending  *ending      `json:"ending,omitempty"` // last
}

// An ending says how a run ended.
type ending struct {
	// Stopped is set if it was told to stop, and so may be run again.
	Stopped    bool             `json:"stopped,omitempty"`
	Error      string           `json:"error,omitempty"`
	Objections build.Objections `json:"objections,omitzero"`
	Probed     *memo            `json:"probed,omitempty"`
}

// A journal is the writing end, and a [build.Courier].
type journal struct {
	round *round
	id    runID

	mu      sync.Mutex
	file    *disk.File
	parcels int
}

func startJournal(r *round, task int, node string) (*journal, error) {
	for j := (&journal{round: r, id: runID{task: task}}); ; j.id.run++ {
		var err error
		if j.file, err = disk.Create(r.dir.path(journalsDir, j.id.String()), 0o666); err == nil {
			return j, j.write(entry{Node: node}, true)
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}

// write syncs what other hosts should see at once.
func (j *journal) write(e entry, sync bool) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, err = j.file.Write(append(line, '\n')); err == nil && sync {
		err = j.file.Sync()
	}
	return err
}

func (j *journal) Started(start build.Start) error { return j.write(entry{Started: &start}, false) }

func (j *journal) Post(send func(build.Parcel) error) error {
	j.parcels++
	if err := send(j.round.parcel(j.id, j.parcels)); err != nil {
		return err
	}
	return j.write(entry{Parcel: j.parcels}, true)
}

func (j *journal) end(e ending) error {
	return errors.Join(j.write(entry{Ending: &e}, true), j.file.Close())
}

// runs lists the runs that have begun, in order.
func (r *round) runs() (ids []runID, err error) {
	names, err := os.ReadDir(r.dir.path(journalsDir))
	if err != nil {
		return nil, fmt.Errorf("the shared folder was removed or cannot be read; the next build submits what is missing: %w", err)
	}
	for _, name := range names {
		var id runID
		if _, err := fmt.Sscanf(name.Name(), "%d.%d", &id.task, &id.run); err == nil && id.task >= 0 && id.task < len(r.tasks) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b runID) int { return a.run - b.run })
	return ids, nil
}

// readJournal visits the entries from an offset on, as far as they have arrived whole, and moves the offset past them.
func (r *round) readJournal(id runID, offset *int64, visit func(entry) error) error {
	file, err := os.Open(r.dir.path(journalsDir, id.String()))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(*offset, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		var e entry
		// Over NFS, what is not yet written back can read as zeros.
		if err != nil || json.Unmarshal(line, &e) != nil {
			return nil
		}
		if err := visit(e); err != nil {
			return err
		}
		*offset += int64(len(line))
	}
}
