package evidence

import (
	"encoding/hex"
	"slices"
	"strings"

	"metewand/graph"
	"metewand/rules/diag"
)

const (
	minDigits    = 4
	matchesShown = 5
)

// A prefix is the start of an identity, with or without its kind.
type prefix struct{ kind, digits string }

func parsePrefix(text string) (prefix, bool) {
	p := prefix{digits: strings.TrimPrefix(strings.ToLower(strings.TrimRight(text, "….")), "mw1-")}
	if cut := strings.LastIndexByte(p.digits, '-'); cut >= 0 {
		p.kind, p.digits = p.digits[:cut], p.digits[cut+1:]
	}
	return p, len(p.digits) >= minDigits && len(p.digits) <= 2*len(graph.Digest{}) && strings.Trim(p.digits, "0123456789abcdef") == ""
}

// bound returns the prefix as [short] would, filled up with one digit.
func (p prefix) bound(fill string) int64 {
	var digest graph.Digest
	_, _ = hex.Decode(digest[:], []byte((p.digits + strings.Repeat(fill, 16))[:16])) // parsePrefix checked the digits
	return short(digest)
}

// resolve finds the one identity that starts with text.
func (db *database) resolve(text string) (graph.ID, error) {
	p, ok := parsePrefix(text)
	if !ok {
		return graph.ID{}, diag.Errorf("bad_id", "%.100q is not an identity: give mw1-<kind>-<digits>, or at least its first %d hexadecimal digits", text, minDigits)
	}
	var matches []graph.ID
	low, high := p.bound("0"), p.bound("f")
	consider := func(ids ...graph.ID) error {
		for _, id := range ids {
			if start := short(id.Digest); start >= low && start <= high && !id.IsZero() &&
				(p.kind == "" || p.kind == id.Kind) && strings.HasPrefix(id.Digest.String(), p.digits) {
				matches = union(matches, id)
			}
		}
		return nil
	}
	if err := db.scanIdentities(low, high, consider); err != nil {
		return graph.ID{}, err
	}
	switch len(matches) {
	case 0:
		return graph.ID{}, diag.Errorf("unknown_id", "the evidence has no record of %s; `metewand export --history` lists those that it has", text)
	case 1:
		return matches[0], nil
	}
	var names []string
	for _, id := range matches {
		names = append(names, id.String())
	}
	slices.Sort(names)
	return graph.ID{}, diag.Errorf("ambiguous_id", "%d records start with %s; give more digits, as in\n  %s",
		len(names), text, strings.Join(names[:min(len(names), matchesShown)], "\n  "))
}

// scanIdentities visits at least the intact identities whose start is within the bounds.
func (db *database) scanIdentities(low, high int64, visit func(...graph.ID) error) error {
	err := db.scanActions("actions WHERE high BETWEEN ? AND ?", list(low, high), func(row *actionRow) error {
		if !row.intact() {
			return nil
		}
		return visit(row.ID)
	})
	if err != nil {
		return err
	}
	if err := db.scanCandidates("", nil, func(row *candidateRow) error { return visit(row.ID) }); err != nil {
		return err
	}
	return db.scanAttempts("", nil, func(row *attemptRow) error {
		if row.standing == setAsideAttempt {
			return nil
		}
		return visit(namesOf(&row.Attempt)...)
	})
}
