// Package report turns exported rows into one HTML page that needs no network.
// docs/report.md gives the statistical methods.
package report

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"metewand/rules/diag"
	"metewand/rules/record"
)

// Options holds what rows cannot say.
type Options struct {
	// Experiments, unless nil, names those to show. The rows of the others only keep each method its colour.
	Experiments []string
	// Minimize and Maximize name the metrics of which less, or more, is better.
	Minimize, Maximize []string
	// Pending counts, by experiment, the slots that have not ended.
	Pending map[string]int
}

// A Report is a finished page.
type Report struct {
	HTML          string
	Rows, Figures int
}

// mostBytes keeps a page small enough to mail.
const mostBytes = 9_000_000

// New reads rows, in the order of an export, and makes their page. Equal rows give equal bytes.
func New(ctx context.Context, rows iter.Seq2[*record.Row, error], options Options) (*Report, error) {
	g := newGatherer()
	for row, err := range rows {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return nil, err
		}
		if options.Experiments == nil || slices.Contains(options.Experiments, row.Experiment) {
			g.add(row)
		} else {
			g.variant(row)
		}
	}
	sections := g.finish()
	if err := options.check(sections); err != nil {
		return nil, err
	}
	for _, s := range sections {
		s.judge(options)
	}
	for limits := fullDetail(len(sections)); ctx.Err() == nil; limits = limits.reduced() {
		p := &page{limits: limits, options: options, benchmark: g.benchmark, rows: g.rows}
		if p.write(sections) {
			return &Report{HTML: string(p.Markup()), Rows: g.rows, Figures: p.figures}, nil
		}
	}
	return nil, ctx.Err()
}

func (o Options) check(sections []*section) error {
	var known []string
	for _, s := range sections {
		known = append(known, s.metrics...)
	}
	slices.Sort(known)
	known = slices.Compact(known)
	var problems diag.List
	refuse := func(hint, format string, args ...any) {
		problems = append(problems, diag.Diagnostic{Severity: diag.Error, Code: "bad_usage", Message: fmt.Sprintf(format, args...), Hint: hint})
	}
	for i, metric := range slices.Concat(o.Minimize, o.Maximize) {
		switch {
		case !slices.Contains(known, metric):
			refuse(diag.Suggest(metric, known), "no result has a numeric metric %.100q", metric)
		case i < len(o.Minimize) && slices.Contains(o.Maximize, metric):
			refuse("keep one of them", "both --minimize and --maximize name %q", metric)
		}
	}
	return problems.Err()
}

// limits bound what a page shows. Wherever one bites, the page says so.
type limits struct {
	sections    int // experiments on a platform
	illustrated int // sections with figures
	panels      int // of one kind of chart
	strips      int // rows of one kind of strip chart
	dots        int // in one strip or cloud
	points      int // on a curve
	metrics     int // that get figures, and parameters likewise
	listed      int // lines of an overview or of provenance
	tableCells  int // over the whole page
}

func fullDetail(sections int) limits {
	return limits{
		sections: sections, illustrated: sections, panels: 36, strips: 1200, dots: 100_000, points: 150, metrics: 8, listed: 1000, tableCells: 450_000,
	}
}

// reduced gives up detail first, then the figures of the later sections, and only then those sections.
func (l limits) reduced() limits {
	less := limits{
		sections: l.sections, illustrated: l.illustrated, panels: max(l.panels/2, 4), strips: max(l.strips/3, 60), dots: max(l.dots/12, 60),
		points: max(l.points*2/3, 45), metrics: max(l.metrics/2, 1), listed: max(l.listed/3, 40), tableCells: max(l.tableCells/2, 40_000),
	}
	switch {
	case less != l:
	case l.illustrated > 10:
		less.illustrated /= 2
	case l.sections > 1:
		less.sections /= 2
	}
	return less
}

// evenly keeps at most so many items, at even steps from the first to the last.
func evenly[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	kept := make([]T, most)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/max(most-1, 1)]
	}
	return kept
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// An index keeps values in the order in which their keys were first seen.
type index[K comparable, V any] struct {
	all   []*V
	byKey map[K]*V
}

// get returns the value of a key, and whether it has just been made.
func (x *index[K, V]) get(key K) (value *V, fresh bool) {
	if value = x.byKey[key]; value != nil {
		return value, false
	}
	if x.byKey == nil {
		x.byKey = map[K]*V{}
	}
	value = new(V)
	x.all, x.byKey[key] = append(x.all, value), value
	return value, true
}
