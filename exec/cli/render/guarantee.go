package render

import (
	"slices"
	"strings"

	"metewand/rules/record"
	"metewand/rules/spell"
	"metewand/rules/summary"
)

// guarantees says nothing of an experiment that aims no higher than development.
func (p *Printer) guarantees(claims []summary.Claim) {
	if !slices.ContainsFunc(claims, func(c summary.Claim) bool { return c.Guarantee != record.Development || len(c.Missing) > 0 }) {
		return
	}
	for _, claim := range claims {
		holders := ""
		if len(claims) > 1 {
			holders = " for " + spell.Listed(claim.Implementations, 6)
		}
		p.Wrap(0, Plain.Textf("Guarantee: %s%s.", claim.Guarantee, holders))
		if len(claim.Missing) > 0 {
			p.Wrap(2, Dim.Textf("No higher, because %s.", strings.Join(claim.Missing, "; ")))
		}
	}
}
