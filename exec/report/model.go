package report

import (
	"math"
	"strings"

	"metewand/exec/report/plot"
	"metewand/rules/record"
	"metewand/rules/spell"
	"metewand/rules/summary"
)

// A section is one experiment in one setting. Nothing is pooled or compared across sections.
type section struct {
	setting
	experiment  string
	comparisons index[*configuration, comparison]
	methods     index[methodKey, method]
	metrics     []string // sorted, but for the target's, which leads
	replicates  []string
	target      *record.Target
	profile     bool
	clock       string             // the instrumented scope that times are read from, if not the wall clock
	cases       bool               // there are several
	summary     summary.Experiment // for its failures, exclusions and warnings
	provenance  provenance

	// These are set by judge.
	goals    map[string]goal
	contests []*contest
	ranked   []*method // the best first
}

// A setting is where and under which clock slots were measured.
type setting struct {
	platform, scope string
	imported        bool
}

const untimed = "none"

func (s setting) timed() bool { return s.scope != "" && s.scope != untimed }

func (s setting) String() string {
	var words []string
	switch {
	case s.timed():
		words = append(words, s.platform, s.scope)
	case s.scope == untimed:
		words = append(words, "not timed")
	default:
		words = append(words, "nothing measured")
	}
	if s.imported {
		words = append(words, "imported")
	}
	return strings.Join(words, " · ")
}

// A comparison sets the methods side by side on one configuration.
type comparison struct {
	*configuration
	title string
	shown []parameter // those that tell it from the others
	lines index[*method, line]
}

// A method is an implementation with its parameters, less the replicates, and one version of its code.
type method struct {
	*variant
	code     string
	name     string
	style    plot.Style
	outcomes outcomes
}

type methodKey struct {
	*variant
	code string
}

// A line is one method within a comparison.
type line struct {
	*method
	slots    []*slot
	outcomes outcomes
	times    []float64 // of the accepted slots, sorted
	metrics  map[string]summary.Metric
}

// A slot is the last try at one repetition of a candidate.
type slot struct {
	summary.Sample
	candidate *candidate
	block     block
	setting   setting
	code      string
	outcome   outcome
	retried   bool
	// reached says that it met a target, and seconds is how long it took, or NaN.
	reached bool
	seconds float64
	points  []point
	origin  *origin
}

// A block is what the slots that ran next to each other share, within a comparison.
type block struct {
	draw             string // the replicates of the dataset and the problem
	seed, repetition int
	content          string // of the dataset, which two imported archives need not share
}

func seconds(nanoseconds *int64) float64 {
	if nanoseconds == nil {
		return math.NaN()
	}
	return float64(*nanoseconds) / 1e9
}

// A point is one valid observation on a trajectory.
type point struct {
	seconds float64
	// clock names the instrumented scope, and is empty for wall time.
	clock             string
	controls, metrics []summary.Scalar
}

func lookUp(scalars []summary.Scalar, name string) (value float64, found bool) {
	for _, scalar := range scalars {
		if scalar.Name == name {
			return scalar.Value, true
		}
	}
	return math.NaN(), false
}

// An outcome is how a slot ended.
type outcome int

const (
	accepted outcome = iota
	missed
	invalid
	failed
	excluded
	unfinished
)

func (o outcome) String() string {
	return [...]string{"accepted", "missed", "invalid", "failed", "excluded", "unfinished"}[o]
}

// outcomes counts slots.
type outcomes [unfinished + 1]int

func (o outcomes) total() (total int) {
	for _, count := range o {
		total += count
	}
	return total
}

// trouble spells all that was not accepted, as in "2 missed, 1 failed".
func (o outcomes) trouble() string {
	var words []string
	for kind := missed; kind <= unfinished; kind++ {
		if o[kind] > 0 {
			words = append(words, spell.Comma(o[kind])+" "+kind.String())
		}
	}
	return strings.Join(words, ", ")
}

func (o outcomes) faulty() bool { return o[missed]+o[invalid]+o[failed] > 0 }

func outcomeOf(cause record.Cause) outcome {
	switch cause {
	case record.TargetNotReached:
		return missed
	case record.InvalidResult:
		return invalid
	}
	return failed
}
