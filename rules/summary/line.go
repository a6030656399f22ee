package summary

import (
	"slices"
	"time"

	"metewand/rules/record"
)

// A pool gathers the slots of one line.
type pool struct {
	Line
	setting Setting
	claims  []Setting // only their guarantees, and what those lack
	times   []time.Duration
	timed   Series
	metrics map[string]*Series
	busy    int // timed slots that shared the machine
}

// admits reports whether a slot of this setting may be pooled with the others.
// One that was never measured may join any.
func (p *pool) admits(s *Setting) bool {
	var none Setting
	if *s == none || p.setting == none {
		return true
	}
	return s.TimingScope == p.setting.TimingScope && s.Code == p.setting.Code &&
		(s.Platform == p.setting.Platform || s.TimingScope == untimed)
}

func (p *pool) add(candidate int, sample *Sample) {
	p.Slots.Count(sample.Status, 1)
	if p.setting == (Setting{}) {
		p.setting = *sample.Setting
	}
	if claim := (Setting{Guarantee: sample.Guarantee, Missing: sample.Missing}); claim.Guarantee != "" && !slices.Contains(p.claims, claim) {
		p.claims = append(p.claims, claim)
	}
	if at := sample.StartedAt; !at.IsZero() {
		if p.First.IsZero() || at.Before(p.First) {
			p.First = at
		}
		if at.After(p.Last) {
			p.Last = at
		}
	}
	if sample.Status == record.Accepted && sample.TimeNS != nil {
		p.times = append(p.times, time.Duration(*sample.TimeNS))
		p.timed.Add(candidate, len(p.times), float64(*sample.TimeNS)) // each timing is a draw of its own
		if sample.OtherLoad != nil && *sample.OtherLoad >= busyLoad {
			p.busy++
		}
	}
	if sample.Verdict != "" {
		p.Verdicts[sample.Verdict]++
	}
	if sample.Verdict == record.Invalid {
		return
	}
	for _, metric := range sample.Metrics {
		values := p.metrics[metric.Name]
		if values == nil {
			values = &Series{}
			p.metrics[metric.Name] = values
		}
		values.Add(candidate, sample.Seed, metric.Value)
	}
}

func (p *pool) finish() {
	p.Platform, p.TimingScope = p.setting.Platform, p.setting.TimingScope
	p.Guarantee = weakest(p.claims)
	p.Time = describeTimes(p.times, &p.timed)
	p.Metrics = make(map[string]Metric, len(p.metrics))
	for name, values := range p.metrics {
		p.Metrics[name] = values.Metric()
	}
}
