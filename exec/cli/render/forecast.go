package render

import (
	"metewand/rules/record"
	"metewand/rules/spell"
)

// Forecast writes what a build would run, and why.
func (p *Printer) Forecast(f *record.Forecast) {
	const mostReasons = 5
	experiment := ""
	for _, step := range f.Steps {
		if step.Experiment != experiment && step.Experiment != "" {
			p.Line(Bold.Text("//experiments:" + step.Experiment))
		}
		experiment = step.Experiment
		text := spell.Count(step.Count, nounFor(step.Kind))
		if step.AtMost {
			text = "up to " + text
		}
		if len(step.Reasons) > 0 {
			text += ", because " + spell.Listed(step.Reasons, mostReasons)
		}
		indent, estimate := 0, Span{}
		if experiment != "" {
			indent = 2
		}
		if step.Estimate > 0 {
			estimate = Dim.Textf("(%s)", span(step.Estimate))
		}
		p.Wrap(indent, Cyan.Text(step.Subject+": "), Plain.Text(text+" "), estimate)
	}
	p.Slots(f.Slots)
	switch {
	case len(f.Steps) == 0:
		p.Linef("Nothing will run.")
	case f.Estimate > 0 && f.Unestimated > 0:
		p.Linef("About %s by past attempts, and %s with no past to go by.", span(f.Estimate), spell.Count(f.Unestimated, "action"))
	case f.Estimate > 0:
		p.Linef("About %s by past attempts.", span(f.Estimate))
	}
	if f.Slots.Failed > 0 {
		p.Linef("Failed slots stay failed until they change, or `metewand build --retry`.")
	}
}
