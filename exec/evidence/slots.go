package evidence

import (
	"math"
	"slices"
	"time"

	"metewand/graph"
	"metewand/rules/record"
	"metewand/rules/record/wire"
	"metewand/rules/summary"
)

// ownOrigin marks the slots of this store's plan. Those of an archive are filed
// beside them, under an origin that is derived from their platform.
const ownOrigin = 0

// A slotState is a slot's row. It repeats what summaries need of the last
// attempt, so that `status` reads one table in order and joins nothing.
type slotState struct {
	summary.Sample
	repetition repetition
	current    []int64 // the attempts that are not history
	grounds    *grounds
	work       work
	// reopened says that the slot is pending because of damage.
	reopened bool
}

// grounds is what a slot rests on and shares with its neighbours.
type grounds struct {
	summary.Setting
	inputs     graph.Key
	footprints []graph.Digest
	id         int64 // once stored
}

// work counts the actions on which a slot rests.
type work struct {
	measurements, failedMeasurements int
	evaluations, failedEvaluations   int
	elapsed                          time.Duration // the mean of the measurements
}

func pendingSlot(at repetition) slotState {
	return slotState{Sample: summary.Sample{Status: record.Pending}, repetition: at, grounds: &grounds{}}
}

// A slotRow is a stored slot. Where it cannot be read, fault says why.
type slotRow struct {
	slotState
	candidate, origin int64
	fault             error
}

func (db *database) scanSlots(where string, args []any, visit func(*slotRow) error) error {
	var row slotRow
	var at int64
	var body []byte
	return db.scan("SELECT candidate, origin, repetition, slots.body FROM slots "+where, args, list(&row.candidate, &row.origin, &at, &body), func() error {
		row.slotState, row.fault = db.decodeSlot(repetition(at), body)
		if err := unlessRecordDamage(row.fault); err != nil {
			return err
		}
		return visit(&row)
	})
}

// slot returns the state of one slot, which is pending if it has no row.
func (db *database) slot(candidate, origin int64, at repetition) (slotState, error) {
	slot := pendingSlot(at)
	err := db.scanSlots("WHERE (candidate, origin, repetition) = (?, ?, ?)", list(candidate, origin, int64(at)), func(row *slotRow) error {
		slot = row.slotState
		return row.fault
	})
	return slot, err
}

const (
	insertSlots = "INSERT OR REPLACE INTO slots"
	slotWidth   = 4
)

func (w *writer) putSlot(candidate, origin int64, slot slotState) error {
	body, err := w.encodeSlot(&slot)
	if err != nil {
		return err
	}
	return w.insert(insertSlots, slotWidth, list(candidate, origin, int64(slot.repetition), body))
}

func (w *writer) encodeSlot(slot *slotState) ([]byte, error) {
	out := make(wire.Writer, 0, 256)
	slot.grounds.encode(&out)
	grounds, err := w.share(out.Close(0))
	out = out[:0]
	out.Int(grounds)
	out.Text(string(slot.Status))
	out.Bool(slot.reopened)
	out.Count(len(slot.current))
	for _, id := range slot.current {
		out.Int(id)
	}
	out.Count(slot.work.measurements)
	out.Count(slot.work.failedMeasurements)
	out.Count(slot.work.evaluations)
	out.Count(slot.work.failedEvaluations)
	out.Int(int64(slot.work.elapsed))
	encodeSample(&out, &slot.Sample)
	return slices.Clone(out.Close(0)), err
}

func (db *database) decodeSlot(at repetition, body []byte) (slot slotState, err error) {
	r := wire.Open(body)
	grounds := r.Int()
	slot.repetition, slot.Status, slot.reopened = at, record.Status(r.Text()), r.Bool()
	for range r.Length(1) {
		slot.current = append(slot.current, r.Int())
	}
	slot.work = work{r.Count(), r.Count(), r.Count(), r.Count(), time.Duration(r.Int())}
	decodeSample(&r, &slot.Sample)
	if err := r.Done(); err != nil {
		return pendingSlot(at), damaged("the state of a slot", err)
	}
	if slot.grounds, err = db.grounds(grounds); err != nil {
		return pendingSlot(at), err
	}
	slot.Seed, slot.Setting = at.implementation(), &slot.grounds.Setting
	return slot, nil
}

func encodeSample(w *wire.Writer, sample *summary.Sample) {
	w.Bool(sample.Profile)
	w.OptionalInt(sample.TimeNS)
	w.Time(sample.StartedAt)
	w.OptionalFloat(sample.OtherLoad)
	w.Text(string(sample.Verdict))
	w.Count(len(sample.Metrics))
	for _, metric := range sample.Metrics {
		w.Text(metric.Name)
		w.Uint(math.Float64bits(metric.Value))
	}
	if w.Bool(sample.Reason != nil) {
		w.Text(sample.Reason.Code)
		w.Text(sample.Reason.Message)
		w.ID(sample.Reason.Attempt)
	}
	if sample.Fresh {
		w.Bool(true)
	}
}

func decodeSample(r *wire.Reader, sample *summary.Sample) {
	sample.Profile, sample.TimeNS, sample.StartedAt = r.Bool(), r.OptionalInt(), r.Time()
	sample.OtherLoad, sample.Verdict = r.OptionalFloat(), record.Verdict(r.Text())
	for range r.Length(2) {
		sample.Metrics = append(sample.Metrics, summary.Scalar{Name: r.Text(), Value: math.Float64frombits(r.Uint())})
	}
	if r.Bool() {
		sample.Reason = &summary.Reason{Code: r.Text(), Message: r.Text(), Attempt: r.ID()}
	}
	sample.Fresh = r.More() && r.Bool()
}

func (g *grounds) encode(w *wire.Writer) {
	w.Text(g.Platform)
	w.Text(g.TimingScope)
	w.Text(g.WorkerStart)
	w.Digest(g.Code)
	w.Digest(graph.Digest(g.inputs))
	w.Count(len(g.footprints))
	for _, footprint := range g.footprints {
		w.Digest(footprint)
	}
	if g.Missing != "" || g.Guarantee != "" && g.Guarantee != record.Development {
		w.Text(string(g.Guarantee))
		w.Text(g.Missing)
	}
}

func (db *database) grounds(id int64) (*grounds, error) {
	if g, ok := db.shared.grounds[id]; ok {
		return g, nil
	}
	body, err := db.sharedBody(id)
	if err != nil {
		return nil, err
	}
	r := wire.Open(body)
	setting := summary.Setting{Platform: r.Text(), TimingScope: r.Text(), WorkerStart: r.Text(), Code: r.Digest()}
	g := &grounds{Setting: setting, inputs: graph.Key(r.Digest()), id: id}
	for range r.Length(1) {
		g.footprints = append(g.footprints, r.Digest())
	}
	if r.More() {
		g.Guarantee, g.Missing = record.Guarantee(r.Text()), r.Text()
	} else if setting != (summary.Setting{}) {
		g.Guarantee = record.Development
	}
	if err := r.Done(); err != nil {
		return nil, damaged("the state of a slot", err)
	}
	remember(&db.shared.grounds, id, g)
	return g, nil
}
