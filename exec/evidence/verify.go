package evidence

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"metewand/cache/disk"
	"metewand/rules/record"
)

// Verify checks every record and artifact in dir. Only if it finds damage does it
// take a turn, to set that aside so that the next build redoes it.
func Verify(ctx context.Context, dir string, waiting func(owner string)) (*record.Verification, error) {
	first, err := inspectFolder(ctx, dir)
	if isDamage(err) {
		return rebuild(ctx, dir, err, waiting)
	}
	if err != nil {
		return nil, err
	}
	if len(first.repairs) == 0 {
		return first.outcome(), nil
	}
	outcome, err := repair(ctx, dir, waiting)
	if err != nil {
		outcome = first.outcome()
		outcome.Reopened, outcome.Unrepaired = 0, err.Error()
	}
	return outcome, ctx.Err()
}

func inspectFolder(ctx context.Context, dir string) (*inspection, error) {
	s, err := Read(dir)
	if err != nil {
		return nil, err
	}
	in, err := view(s, func(db *database) (*inspection, error) { return s.inspect(ctx, db) })
	return in, errors.Join(err, s.Close())
}

// repair inspects once more, since a build may have gone on before our turn came.
func repair(ctx context.Context, dir string, waiting func(string)) (outcome *record.Verification, err error) {
	s, err := Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	turn, err := s.Turn(ctx, waiting)
	if err != nil {
		return nil, err
	}
	err = turn.write(func(w *writer) error {
		in, err := s.inspect(ctx, w.database)
		if err != nil {
			return err
		}
		outcome = in.outcome()
		for _, repair := range in.repairs {
			if err := repair(w); err != nil {
				return err
			}
		}
		return w.exec("UPDATE experiments SET seal = NULL")
	})
	return outcome, errors.Join(err, turn.Release())
}

// rebuild answers damage to the database itself: it keeps what can still be read.
func rebuild(ctx context.Context, dir string, cause error, waiting func(string)) (*record.Verification, error) {
	damage := record.Damage{Kind: "database", Name: databaseFile, Message: rootCause(cause).Error()}
	err := salvage(ctx, dir)
	var outcome *record.Verification
	if err == nil {
		damage.Message += "; what could be read was kept, the file was moved to " + damagedDir + "/, and the next build fills the gaps"
		outcome, err = repair(ctx, dir, waiting)
	}
	if err != nil {
		outcome = &record.Verification{Unrepaired: err.Error()}
	}
	outcome.Damage = append([]record.Damage{damage}, outcome.Damage...)
	return outcome, ctx.Err()
}

// setAside moves damaged files out of the way, in case someone wants to look into them.
func setAside(dir string, paths ...string) error {
	folder := filepath.Join(dir, damagedDir, time.Now().UTC().Format("20060102T150405.000Z"))
	if err := disk.MkdirAll(folder); err != nil {
		return err
	}
	for _, path := range paths {
		if err := disk.Rename(path, filepath.Join(folder, filepath.Base(path))); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
