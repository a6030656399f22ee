package evidence

import (
	"context"
	"errors"
	"io"

	"metewand/cache/disk"
	"metewand/rules/record"
)

var errMissing = errors.New("not written yet")

func writeNew(path string, content io.Reader) error {
	file, err := disk.Create(path, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// Explain returns the lineage of the slot, candidate, attempt, trajectory or action with this
// identity, or the only one that starts so. An unknown or ambiguous one is a diag.List.
func (s *Store) Explain(id string) (*record.Lineage, error) { return nil, errMissing }

// Verify checks every record and artifact in dir. Only if it finds damage does it
// take a turn, to set that aside so that the next build redoes it.
func Verify(ctx context.Context, dir string, waiting func(owner string)) (*record.Verification, error) {
	return nil, errMissing
}

// SweepOptions says what [Turn.Sweep] may remove.
type SweepOptions struct {
	History bool // superseded attempts too, and what only they cite
	DryRun  bool
}

// Sweep removes files that no record cites.
func (t *Turn) Sweep(options SweepOptions) (record.Sweep, error) { return record.Sweep{}, errMissing }

// Archive writes the evidence as one file, atomically. A store from [Read] will do.
func (s *Store) Archive(ctx context.Context, path string) (record.Shipment, error) {
	return record.Shipment{}, errMissing
}

// Import verifies the archive at path and merges it. A file that is no whole archive is a diag.List.
func (t *Turn) Import(ctx context.Context, path string) (record.Shipment, error) {
	return record.Shipment{}, errMissing
}
