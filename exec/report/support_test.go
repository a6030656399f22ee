package report

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"metewand/rules/record"
)

// A run describes one row. Its zero value is an accepted one-shot measurement.
type run struct {
	experiment, method, label, platform, scope, code string
	dataset, parameters, metrics                     string // the members of JSON objects
	seed, repetition, retry                          int
	ms                                               float64
	failure                                          record.Cause
	message                                          string
	excluded, imported, unjudged, unmeasured         bool
}

func (r run) row() *record.Row {
	row := &record.Row{Version: record.Version}
	row.Benchmark, row.Experiment, row.Dataset, row.Problem, row.Implementation = "bench", cmp.Or(r.experiment, "main"), "data", "problem", r.method
	row.DatasetParameters, row.ImplementationParameters, row.Metrics = []byte("{"+r.dataset+"}"), []byte("{"+r.parameters+"}"), []byte("{"+r.metrics+"}")
	row.Label, row.CandidateID = &r.label, r.method+r.dataset+r.parameters
	if strings.Contains(r.dataset, `"draw"`) {
		row.Replicates = []string{"dataset.draw"}
	}
	row.ImplementationRepetition, row.MeasurementRepetition, row.Retry = r.seed, r.repetition, r.retry
	row.Status, row.Current, row.Imported, row.Verdict = record.Accepted, !r.imported, r.imported, new(record.Reached)
	switch {
	case r.excluded:
		row.Status, row.Verdict, row.Exclusion = record.Excluded, nil, &record.Exclusion{Code: "unsupported", Message: r.message}
	case r.failure != "":
		row.Status, row.Failure, row.Message, row.Verdict = record.Failed, &r.failure, &r.message, nil
		if r.failure == record.InvalidResult || r.failure == record.TargetNotReached {
			row.Verdict = new(record.Verdict(r.failure))
		}
	case r.unjudged:
		row.Verdict = new(record.NotRequired)
	}
	if r.excluded || r.unmeasured {
		return row
	}
	row.Platform, row.TimingScope, row.CodeDigest = new(cmp.Or(r.platform, "laptop")), new(cmp.Or(r.scope, "prepare_and_execute")), &r.code
	row.StartedAt, row.Host, row.Packages = new(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)), new("private-host"), map[string]string{"numpy": "2.1"}
	if r.scope != untimed {
		row.WallTimeNS = new(int64(math.Round(r.ms * 1e6)))
	}
	return row
}

// repeated gives a row for each time.
func (r run) repeated(ms ...float64) (rows []*record.Row) {
	for r.repetition, r.ms = range ms {
		rows = append(rows, r.row())
	}
	return rows
}

// trajectory gives a fresh sequence of the metric "loss", which doubles its iterations and its time at each point.
func (r run) trajectory(target *record.Target, losses ...float64) (rows []*record.Row) {
	for i, loss := range losses {
		point := r
		point.ms, point.metrics = r.ms*math.Pow(2, float64(i)), `"loss":`+plain(loss)
		if i < len(losses)-1 {
			point.failure = ""
		}
		row := point.row()
		row.Point, row.Control, row.Target = &i, fmt.Appendf(nil, `{"iterations":%g}`, math.Pow(2, float64(i))), target
		row.TrajectoryID = new(fmt.Sprint(row.CandidateID, r.seed, r.repetition, r.retry))
		rows = append(rows, row)
	}
	rows[len(rows)-1].StopReason = new(record.StopSchedule)
	return rows
}

func plain(x float64) string {
	text, err := json.Marshal(x)
	if err != nil {
		return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(fmt.Sprintf(`"%g"`, x))
	}
	return string(text)
}

// grid gives noisy timings of every method on every configuration.
func grid(experiments, configurations, methods, repetitions int) (rows []*record.Row) {
	random := rand.New(rand.NewPCG(1, 2))
	for e := range experiments {
		for c := range configurations {
			for m := range methods {
				for repetition := range repetitions {
					r := run{
						experiment: fmt.Sprint("study-", e), method: fmt.Sprint("method-", m), repetition: repetition,
						dataset: fmt.Sprintf(`"n":%d,"noise":%d`, 100*(1+c%25), c/25), ms: float64(1+c%25) * (3 + float64(m)) * math.Exp(random.NormFloat64()/4),
						metrics: fmt.Sprintf(`"error":%g,"loss":%g,"score":%g`, math.Exp(random.NormFloat64()*3), random.Float64(), random.NormFloat64()),
					}
					if random.IntN(200) == 0 {
						r.failure, r.message = record.TargetNotReached, "the target was not reached"
					}
					rows = append(rows, r.row())
				}
			}
		}
	}
	return rows
}

func each(rows []*record.Row) func(func(*record.Row, error) bool) {
	return func(yield func(*record.Row, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func analyse(options Options, rows ...[]*record.Row) []*section {
	g := newGatherer()
	for _, row := range slices.Concat(rows...) {
		g.add(row)
	}
	sections := g.finish()
	for _, s := range sections {
		s.judge(options)
	}
	return sections
}

var (
	svgPattern        = regexp.MustCompile(`(?s)<svg .*?</svg>`)
	kindPattern       = regexp.MustCompile(`<figure data-kind="([a-z-]+)"`)
	tagPattern        = regexp.MustCompile(`<[^>]*>`)
	coordinatePattern = regexp.MustCompile(` (d|x|y|viewBox|transform)="[^"]*(NaN|Inf)`)
)

// render makes a page, and checks that each of its figures can stand alone.
func render(t *testing.T, options Options, rows ...[]*record.Row) string {
	t.Helper()
	report, err := New(t.Context(), each(slices.Concat(rows...)), options)
	check(t, err)
	for _, svg := range svgPattern.FindAllString(report.HTML, -1) {
		wellFormed(t, svg)
	}
	if bad := coordinatePattern.FindString(report.HTML); bad != "" || strings.Contains(report.HTML, "%!") {
		t.Errorf("a value is misprinted: %s", bad)
	}
	return report.HTML
}

func wellFormed(t *testing.T, document string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatalf("%v in %.300s", err, document)
		}
	}
}

// says checks the text of a page for phrases, or with a leading ! for their absence.
func says(t *testing.T, page string, phrases ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(html.UnescapeString(tagPattern.ReplaceAllString(page, " "))), " ")
	for _, phrase := range phrases {
		if phrase, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == absent {
			t.Errorf("the page has %q: %v", phrase, absent)
		}
	}
}

func kinds(page string) string {
	var found []string
	for _, match := range kindPattern.FindAllStringSubmatch(page, -1) {
		found = include(found, match[1])
	}
	return strings.Join(found, " ")
}
