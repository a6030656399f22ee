package summary

import (
	"slices"
	"strings"

	"metewand/rules/record"
)

// A Claim is a guarantee, and the methods whose measurements have it for the same reasons.
type Claim struct {
	Guarantee record.Guarantee `json:"guarantee"`
	// Missing says what keeps it from being stronger, where the manifest aims above development.
	Missing         []string `json:"missing"`
	Implementations []string `json:"implementations"`
}

// addClaim counts one setting of a method in.
func addClaim(claims []Claim, implementation string, s Setting) []Claim {
	at := slices.IndexFunc(claims, func(c Claim) bool { return c.Guarantee == s.Guarantee && strings.Join(c.Missing, "\n") == s.Missing })
	if at < 0 {
		missing := strings.FieldsFunc(s.Missing, func(r rune) bool { return r == '\n' })
		return append(claims, Claim{s.Guarantee, missing, []string{implementation}})
	}
	claims[at].Implementations = include(claims[at].Implementations, implementation)
	return claims
}

// weakest returns the guarantee that all of some settings have, or none if there are none.
func weakest(settings []Setting) record.Guarantee {
	for _, guarantee := range []record.Guarantee{record.Development, record.Locked, record.Isolated} {
		if slices.ContainsFunc(settings, func(s Setting) bool { return s.Guarantee == guarantee }) {
			return guarantee
		}
	}
	return ""
}
