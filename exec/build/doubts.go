package build

import (
	"slices"
	"sync"
)

// doubts collects why actions from another host do not hold on this one.
type doubts struct {
	mu    sync.Mutex
	texts []string
}

func (d *doubts) add(changes []string) {
	const most = 10
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, change := range changes {
		if len(d.texts) < most && !slices.Contains(d.texts, change) {
			d.texts = append(d.texts, change)
		}
	}
}

// take empties the collection.
func (d *doubts) take() (texts []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	texts, d.texts = d.texts, nil
	return texts
}
