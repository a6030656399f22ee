package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"metewand/exec/report/plot"
	"metewand/rules/spell"
)

func spellTime(seconds float64) string {
	if !plot.Finite(seconds) {
		return ""
	}
	return spell.Timing(time.Duration(math.Round(seconds * 1e9)))
}

func spellNumber(x float64, digits int) string {
	if math.IsInf(x, 0) {
		return strings.NewReplacer("+Inf", "∞", "-Inf", "−∞").Replace(fmt.Sprint(x))
	}
	return strings.ReplaceAll(spell.Number(x, digits), "-", "−")
}

func spellFactor(x float64) string {
	if x < 0.1 || x >= 1e5 {
		return spellNumber(x, 2)
	}
	return spell.ThreeDigits(x)
}

func spellRatio(x float64) string {
	if !plot.Finite(x) {
		return ""
	}
	return spellFactor(x) + "×"
}

// spellInterval spells the ends of a ratio's interval, if it has one.
func spellInterval(r plot.Range) string {
	if !plot.Finite(r.Low, r.High) || spellFactor(r.Low) == spellFactor(r.High) {
		return ""
	}
	return spellFactor(r.Low) + "–" + spellFactor(r.High)
}

// spellMean spells a metric to the second digit of its standard error.
func (l *line) spellMean(metric string) string {
	m, found := l.metrics[metric]
	mean, standardError := float64(m.Mean), float64(value(m.StandardError))
	switch {
	case !found:
		return ""
	case !plot.Finite(mean, standardError) || standardError <= 1e-12*math.Abs(mean):
		return spellNumber(mean, 6)
	}
	last := int(math.Floor(math.Log10(standardError))) - 1
	if last >= -5 && last <= 0 && math.Abs(mean) < 1e7 {
		return strings.ReplaceAll(strconv.FormatFloat(mean, 'f', -last, 64), "-", "−") + " ± " + strconv.FormatFloat(standardError, 'f', -last, 64)
	}
	digits := int(math.Floor(math.Log10(max(math.Abs(mean), standardError)))) - last + 1
	return spellNumber(mean, min(digits, 8)) + " ± " + spellNumber(standardError, 2)
}

// thinned says that only some of the things are shown, if that is so.
func thinned(shown, all int, things, how string) string {
	if shown >= all {
		return ""
	}
	return fmt.Sprintf("Thinned: %s of %s %s are shown, %s. ", spell.Comma(shown), spell.Comma(all), things, how)
}

const (
	atEvenSteps = "at even steps"
	theFirst    = "the first"
)

// notFinite says how many values a figure had to leave out, if any.
func notFinite(count int) string {
	if count == 0 {
		return ""
	}
	return "Not drawn, being NaN or infinite: " + spell.Count(count, "value") + ". "
}

func listed(names []string) string {
	const most = 6
	if last := len(names) - 1; last > 0 && last < most {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return spell.Listed(names, most)
}
