package record

// SlotCounts counts slots by state.
type SlotCounts struct {
	Total    int `json:"total"`
	Accepted int `json:"accepted"`
	Failed   int `json:"failed"`
	Excluded int `json:"excluded"`
	Pending  int `json:"pending"`
}

// Add adds other to c.
func (c *SlotCounts) Add(other SlotCounts) {
	c.Total += other.Total
	c.Accepted += other.Accepted
	c.Failed += other.Failed
	c.Excluded += other.Excluded
	c.Pending += other.Pending
}

// Count adds n slots in the given state.
func (c *SlotCounts) Count(status Status, n int) {
	c.Total += n
	switch status {
	case Accepted:
		c.Accepted += n
	case Failed:
		c.Failed += n
	case Excluded:
		c.Excluded += n
	default:
		c.Pending += n
	}
}

// ActionCounts counts actions by where their outcome came from. Failed counts
// those among them that failed.
type ActionCounts struct {
	Ran    int `json:"ran"`
	Cached int `json:"cached"`
	Remote int `json:"remote"`
	Failed int `json:"failed"`
}

// Add adds other to c.
func (c *ActionCounts) Add(other ActionCounts) {
	c.Ran += other.Ran
	c.Cached += other.Cached
	c.Remote += other.Remote
	c.Failed += other.Failed
}

// A Tally counts the actions of each kind.
type Tally map[Kind]ActionCounts

// NewTally returns a tally with every kind at zero.
func NewTally() Tally {
	tally := Tally{}
	for _, kind := range Kinds() {
		tally[kind] = ActionCounts{}
	}
	return tally
}

// Add adds counts to those of kind.
func (t Tally) Add(kind Kind, counts ActionCounts) {
	counts.Add(t[kind])
	t[kind] = counts
}
