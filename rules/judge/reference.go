package judge

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/rules/value"
)

// Compare lists the ways in which an evaluation departs from a reference case.
// Metrics that the case does not mention are left alone.
func Compare(known *manifest.ReferenceCase, got *record.Evaluation) (faults []string) {
	if known.ExpectedVerdict != "" && record.Verdict(known.ExpectedVerdict) != got.Verdict {
		faults = append(faults, fmt.Sprintf("the verdict is %s, but %s was expected", got.Verdict, known.ExpectedVerdict))
	}
	expected, actual := plainMetrics(known.ExpectedMetrics), plainMetrics(got.Metrics)
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		switch have, found := actual[name]; {
		case !found:
			faults = append(faults, fmt.Sprintf("the metric %s is missing, but %v was expected", name, expected[name]))
		case !agree(expected[name], have, known.Tolerance):
			faults = append(faults, fmt.Sprintf("the metric %s is %v, but %v was expected", name, have, expected[name]))
		}
	}
	return faults
}

// plainMetrics gives arrays as lists, and non-finite numbers as their names.
func plainMetrics(text json.RawMessage) (metrics map[string]any) {
	if plain, err := value.Plain(text, nil); err != nil || json.Unmarshal(plain, &metrics) != nil {
		return nil
	}
	return metrics
}

func agree(want, got any, tolerance manifest.Tolerance) bool {
	same := func(want, got any) bool { return agree(want, got, tolerance) }
	switch want := want.(type) {
	case float64:
		number, isNumber := got.(float64)
		return isNumber && math.Abs(number-want) <= tolerance.Absolute+tolerance.Relative*math.Abs(want)
	case []any:
		list, isList := got.([]any)
		return isList && slices.EqualFunc(want, list, same)
	case map[string]any:
		mapping, isMapping := got.(map[string]any)
		return isMapping && maps.EqualFunc(want, mapping, same)
	}
	return want == got
}
