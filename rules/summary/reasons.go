package summary

import (
	"strings"
	"unicode"

	"metewand/rules/record"
)

// messagesPerCause bounds the groups of a method whose every message differs. One more takes the rest.
const messagesPerCause = 5

// OtherMessages is the message of the group that takes the rest, for which no one failure can speak.
const OtherMessages = "with other messages, which `metewand export` lists"

// Quote gives the message of a group's first member, marked as an example if others differ from it.
func Quote(message string, varied bool) string {
	if varied {
		return "such as: " + message
	}
	return message
}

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
		group.Varied = group.Varied || group.Message != sample.Reason.Message
		if group.candidate != candidate {
			group.candidate = candidate
			group.Candidates++
		}
	}
}

func (r *reasons) failure(implementation string, reason *Reason) *failureGroup {
	cause, pattern, others := record.Cause(reason.Code), patternOf(reason.Message), 0
	for _, group := range r.failures {
		switch {
		case group.Implementation != implementation || group.Cause != cause:
		case others == messagesPerCause:
			return group
		case group.pattern == pattern:
			group.Varied = group.Varied || group.Message != reason.Message
			return group
		default:
			others++
		}
	}
	group := &failureGroup{FailureGroup{Implementation: implementation, Cause: cause, Message: reason.Message, ID: reason.Attempt.String()}, pattern}
	if others == messagesPerCause {
		group.Message = OtherMessages
	}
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
