package report

import (
	"maps"
	"slices"
	"strings"
	"time"

	"metewand/rules/record"
	"metewand/rules/spell"
)

// An origin is what many rows say alike of how they were measured. It leaves out
// the host's name, since a report is made to be sent.
type origin struct {
	originKey
	missing, controls, packages []string
}

type originKey struct {
	implementation, platform, start, guarantee, interpreter, details string
}

func (g *gatherer) origin(row *record.Row) *origin {
	made := origin{missing: row.GuaranteeMissing}
	for _, name := range slices.Sorted(maps.Keys(row.Controls)) {
		if !row.Controls[name].Enforced {
			name += " (not enforced)"
		}
		made.controls = append(made.controls, name)
	}
	for _, name := range slices.Sorted(maps.Keys(row.Packages)) {
		made.packages = append(made.packages, name+" "+row.Packages[name])
	}
	made.originKey = originKey{
		row.Implementation, value(row.Platform), value(row.WorkerStart), string(value(row.Guarantee)), value(row.Interpreter),
		strings.Join(slices.Concat(made.missing, made.controls, made.packages), "\x00"),
	}
	kept, fresh := g.origins.get(made.originKey)
	if fresh {
		*kept = made
	}
	return kept
}

// provenance sums up the origins of a section's slots.
type provenance struct {
	origins     index[*origin, *origin]
	first, last time.Time
	retried     int
}

func (p *provenance) add(s *slot) {
	if s.retried {
		p.retried++
	}
	if s.origin != nil {
		kept, _ := p.origins.get(s.origin)
		*kept = s.origin
	}
	if at := s.StartedAt; !at.IsZero() {
		if p.first.IsZero() || at.Before(p.first) {
			p.first = at
		}
		if at.After(p.last) {
			p.last = at
		}
	}
}

func (p *provenance) dates() string {
	const layout = "2006-01-02 15:04"
	if p.first.IsZero() {
		return ""
	}
	return strings.Join(include(nil, p.first.UTC().Format(layout), p.last.UTC().Format(layout)), " to ") + " UTC"
}

// software is what one implementation ran on.
type software struct {
	implementation                     string
	guarantees, interpreters, packages []string
}

func (p *page) provenance(s *section) {
	var platforms, starts, guarantees, missing, controls []string
	var all index[string, software]
	for _, kept := range s.provenance.origins.all {
		o := *kept
		platforms, starts, guarantees = include(platforms, o.platform), include(starts, o.start), include(guarantees, o.guarantee)
		missing, controls = include(missing, o.missing...), include(controls, o.controls...)
		own, _ := all.get(o.implementation)
		*own = software{o.implementation, include(own.guarantees, o.guarantee), include(own.interpreters, o.interpreter), include(own.packages, o.packages...)}
	}
	p.Printf(`<h3>Provenance</h3><dl>`)
	fact := func(title string, values ...string) {
		if text := spell.Listed(values, p.limits.listed); text != "" {
			p.Printf(`<dt>%s<dd>%s`, title, text)
		}
	}
	fact("Platform", platforms...)
	fact("Measured", s.provenance.dates())
	fact("Timing scope", s.scope)
	fact("Worker start", starts...)
	fact("Controls", controls...)
	fact("Guarantee", guarantees...)
	fact("A stronger one needs", missing...)
	fact("Fixed parameters", s.constants()...)
	fact("Pooled over", s.replicates...)
	if s.imported {
		fact("Source", "an imported archive")
	}
	p.Printf(`</dl>`)
	if shown := first(all.all, p.limits.listed); len(shown) > 0 {
		p.list("software", `<th>Implementation<th>Guarantee<th>Interpreter<th>Packages loaded`, len(shown), "implementations", func(i int) {
			own := shown[i]
			p.Printf(`<td>%s<td>%s<td>%s<td>%s`, own.implementation, listed(own.guarantees), listed(own.interpreters), spell.Listed(own.packages, p.limits.listed))
		})
		p.note(thinned(len(shown), len(all.all), "implementations", theFirst))
	}
}
