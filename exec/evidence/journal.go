package evidence

import (
	"encoding/binary"
	"maps"
	"os"
	"slices"
	"sync"

	"metewand/cache/disk"
	"metewand/graph"
	"metewand/rules/record"
)

// A journal notes which measurements have begun. It is never synced: a power cut
// can lose the note of an interruption, but nothing that was reported.
type journal struct {
	path string

	mu   sync.Mutex
	file *disk.File
	last int64
	open map[int64]record.Attempt // by number
	room []byte
}

// An entry is its number, the length of the attempt, and the attempt.
const entryHeader = 8 + 4

// Started notes that a measurement begins. The attempt needs its Place, Key,
// Host and StartedAt. It is recorded as interrupted, by [Turn.Release] or the next
// writer, unless a commit brings an action or attempt with that key or settles the slot.
func (t *Turn) Started(attempt record.Attempt) error {
	if t.released.Load() {
		return describe(t.store.dir, ErrLeaseLost)
	}
	attempt.Status = record.Interrupted
	return describe(t.store.dir, t.journal.note(attempt))
}

func (j *journal) note(attempt record.Attempt) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		if j.file, err = disk.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0); os.IsNotExist(err) {
			return ErrLeaseLost
		} else if err != nil {
			return err
		}
		j.open = map[int64]record.Attempt{}
	}
	j.room = appendEntry(j.room[:0], j.last+1, &attempt)
	if _, err := j.file.Write(j.room); err != nil {
		return err
	}
	j.last++
	j.open[j.last] = attempt
	return nil
}

func appendEntry(buffer []byte, number int64, attempt *record.Attempt) []byte {
	start := len(buffer)
	buffer = binary.LittleEndian.AppendUint64(buffer, uint64(number))
	buffer = record.AppendAttempt(append(buffer, 0, 0, 0, 0), attempt)
	binary.LittleEndian.PutUint32(buffer[start+8:], uint32(len(buffer)-start-entryHeader))
	return buffer
}

// readEntries returns the attempts numbered above after, as far as they are whole.
func readEntries(data []byte, after int64) (attempts []record.Attempt) {
	for len(data) >= entryHeader {
		number, end := int64(binary.LittleEndian.Uint64(data)), entryHeader+int(binary.LittleEndian.Uint32(data[8:]))
		if end > len(data) {
			break
		}
		attempt, err := record.DecodeAttempt(data[entryHeader:end])
		if err != nil {
			break
		}
		if number > after {
			attempts = append(attempts, attempt)
		}
		data = data[end:]
	}
	return attempts
}

// recoverJournal returns what the last holder of the lease began and never committed.
func recoverJournal(path string, last lease) []record.Attempt {
	data, _ := os.ReadFile(path) // a turn that ended well left no file
	return append(readEntries(last.unfinished, 0), readEntries(data, last.journaled)...)
}

// snapshot returns the open attempts in order, and the number of the last entry.
func (j *journal) snapshot() (open []record.Attempt, last int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, number := range slices.Sorted(maps.Keys(j.open)) {
		open = append(open, j.open[number])
	}
	return open, j.last
}

// account writes into the lease what stays unfinished after the batch, so that
// the journal is accounted for in the same transaction. It returns the other entries.
func (j *journal) account(batch *Batch, l *lease) (finished []int64) {
	keys := make(map[graph.Key]bool, len(batch.Actions))
	for _, action := range batch.Actions {
		keys[action.Key] = true
	}
	for i := range batch.Attempts {
		if key := batch.Attempts[i].Key; !key.IsZero() {
			keys[key] = true
		}
	}
	settled := make(map[graph.Digest]bool, len(batch.Slots))
	for i := range batch.Slots {
		settled[batch.Slots[i].Slot.Digest] = batch.Slots[i].Status != record.Pending
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	l.journaled, l.unfinished = j.last, nil
	for number, attempt := range j.open {
		if keys[attempt.Key] || settled[attempt.Slot.Digest] {
			finished = append(finished, number)
		} else {
			l.unfinished = appendEntry(l.unfinished, number, &attempt)
		}
	}
	return finished
}

// trim forgets the finished entries once they are committed, and empties the
// file if the commit accounted for all of it.
func (j *journal) trim(finished []int64, journaled int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, number := range finished {
		delete(j.open, number)
	}
	if j.file != nil && j.last == journaled {
		_ = os.Truncate(j.path, 0) // recovery skips these entries either way
	}
}

func (j *journal) close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}

// interrupt records attempts that began and never ended. They are current while their slot is pending.
func (w *writer) interrupt(attempts []record.Attempt) error {
	for _, attempt := range attempts {
		if attempt.ID.IsZero() {
			attempt.ID = graph.NewID(record.AttemptKind, record.AppendAttempt(nil, &attempt))
		}
		candidate, err := w.findCandidate(attempt.Candidate)
		if isDamage(err) || err == nil && candidate == nil {
			continue // a mere note must not keep every later writer out
		}
		if err != nil {
			return err
		}
		if err := w.putAttempts([]record.Attempt{attempt}, ownAttempt); err != nil {
			return err
		}
		if err := w.addToPending(candidate, &attempt); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addToPending(candidate *candidateRow, attempt *record.Attempt) error {
	repetition := repetitionOf(attempt.Place)
	slot, err := w.slot(candidate.id, ownOrigin, repetition)
	if isDamage(err) {
		return nil
	}
	id := short(attempt.ID.Digest)
	if err != nil || !candidate.plans(repetition) || slot.Status != record.Pending || slices.Contains(slot.current, id) {
		return err
	}
	slot.current = append(slot.current, id)
	return w.putSlot(candidate.id, ownOrigin, slot)
}
