package record

// A Verification is the outcome of checking every record and artifact.
type Verification struct {
	Records   int      `json:"records"`
	Artifacts int      `json:"artifacts"`
	Bytes     int64    `json:"bytes"` // in the artifacts
	Damage    []Damage `json:"damage"`
	// Reopened counts the slots that the next build will redo because of damage.
	Reopened int `json:"reopened_slots"`
	// Lost counts damaged records that were set aside earlier and that no slot needs any more.
	Lost int `json:"lost_records"`
	// Unrepaired says why the damage could not be set aside, as in a read-only copy.
	Unrepaired string `json:"unrepaired,omitempty"`
}

// OK reports whether the evidence is whole.
func (v *Verification) OK() bool { return len(v.Damage) == 0 }

// Damage names one thing that cannot be believed.
type Damage struct {
	Kind    string `json:"kind"` // artifact, database, or a kind of record, such as attempt
	Name    string `json:"name"` // a path or an identity
	Message string `json:"message"`
}

// A Sweep counts what was removed from the evidence, or would be.
type Sweep struct {
	Files    int   `json:"files"`
	Bytes    int64 `json:"bytes"`
	Attempts int   `json:"attempts"`
	Actions  int   `json:"actions"`
}

// A Shipment counts what an archive holds, or what an import added.
type Shipment struct {
	Attempts  int `json:"attempts"`
	Actions   int `json:"actions"`
	Artifacts int `json:"artifacts"`
	// Filled counts the empty slots that an import settled.
	Filled int `json:"filled_slots"`
	// Bytes is the size of the archive.
	Bytes int64 `json:"bytes"`
}
