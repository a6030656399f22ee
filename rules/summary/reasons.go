package summary

import (
	"strings"
	"unicode"

	"metewand/rules/record"
)

// messagesPerCause bounds the groups of a method whose every message differs. The last takes the rest.
const messagesPerCause = 5

// reasons groups failures and exclusions, in order of first appearance.
type reasons struct {
	failures   []*failureGroup
	exclusions []*exclusionGroup
}

type failureGroup struct {
	FailureGroup
	pattern string
}

type exclusionGroup struct {
	Exclusion
	candidate int // the last that was counted
}

func (r *reasons) add(implementation string, candidate int, sample *Sample) {
	switch {
	case sample.Reason == nil:
	case sample.Status == record.Failed:
		r.failure(implementation, sample.Reason).Slots++
	case sample.Status == record.Excluded:
		group := r.exclusion(implementation, sample.Reason)
		group.Slots++
		if group.candidate != candidate {
			group.candidate = candidate
			group.Candidates++
		}
	}
}

func (r *reasons) failure(implementation string, reason *Reason) *failureGroup {
	cause, pattern, alike := record.Cause(reason.Code), patternOf(reason.Message), 0
	for _, group := range r.failures {
		if group.Implementation == implementation && group.Cause == cause {
			if alike++; group.pattern == pattern || alike == messagesPerCause {
				return group
			}
		}
	}
	group := &failureGroup{FailureGroup{implementation, cause, reason.Message, 0, reason.Attempt.String()}, pattern}
	r.failures = append(r.failures, group)
	return group
}

// patternOf drops the numbers from a message, since they differ from slot to slot.
func patternOf(message string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsDigit(c) || c == '.' || c == '-' {
			return -1
		}
		return c
	}, message)
}

func (r *reasons) exclusion(implementation string, reason *Reason) *exclusionGroup {
	for _, group := range r.exclusions {
		if group.Implementation == implementation && group.Code == reason.Code {
			return group
		}
	}
	group := &exclusionGroup{}
	group.Implementation, group.Code, group.Message = implementation, reason.Code, reason.Message
	r.exclusions = append(r.exclusions, group)
	return group
}

func (r *reasons) groups() ([]FailureGroup, []Exclusion) {
	failures, exclusions := []FailureGroup{}, []Exclusion{}
	for _, group := range r.failures {
		failures = append(failures, group.FailureGroup)
	}
	for _, group := range r.exclusions {
		exclusions = append(exclusions, group.Exclusion)
	}
	return failures, exclusions
}
