package evidence

import (
	"context"
	"time"
)

// Die leaves behind what the death of the turn's process would.
func (t *Turn) Die() error {
	t.released.Store(true)
	return t.ticket.abandon()
}

// TurnWithin takes a turn from an owner that is silent for so long.
func (s *Store) TurnWithin(ctx context.Context, patience time.Duration) (*Turn, error) {
	return s.turn(ctx, nil, patience)
}

// Tamper runs SQL behind the store's back.
func (s *Store) Tamper(script string) error {
	s.db.shared = sharedCache{}
	return s.db.control(script)
}
