package render

import (
	"strconv"

	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/spell"
)

// Plan writes a selection, as it is expanded.
func (p *Printer) Plan(selection *plan.Selection) {
	for _, e := range selection.Experiments {
		p.Wrap(0, Bold.Text("//experiments:"+e.Definition.Name+" "), Plain.Textf("%s × %s × %s = %s", spell.Count(e.CandidateCount, "candidate"),
			spell.Count(e.Definition.ImplementationRepetitions, "seed"), spell.Count(e.Definition.MeasurementRepetitions, "measurement"), spell.Count(e.SlotCount, "slot")))
		p.candidates(e)
		p.Line()
	}
	for dataset := range selection.Datasets() {
		p.Wrap(0, Bold.Text("//datasets:"), Plain.Text(datasetName(dataset)+" "), Dim.Textf("seed %d, %s", dataset.Seed.Value(), spell.ShortID(dataset.ID.String())))
	}
	for _, problem := range selection.Problems {
		p.Wrap(0, Bold.Text("//problems:"+problem.Name+" "), Plain.Text(spell.Count(len(problem.ReferenceCases), "reference case")))
	}
	p.Line(Bold.Text(spell.Count(selection.SlotCount(), "slot")))
}

func datasetName(d *plan.Dataset) string {
	return spell.Configuration(d.Definition.Name, d.Parameters, d.ParentParameters())
}

func (p *Printer) groupHeading(g *plan.Group) {
	const mostSeeds = 2
	p.Wrap(0, Cyan.Textf("%s, %s", datasetName(g.Dataset), spell.Configuration(g.Problem.Definition.Name, g.Problem.Parameters)))
	repetitions := g.Experiment.Definition.ImplementationRepetitions
	seeds := strconv.FormatUint(g.Seed(0).Value(), 10)
	for repetition := 1; repetition < min(repetitions, mostSeeds); repetition++ {
		seeds += ", " + strconv.FormatUint(g.Seed(repetition).Value(), 10)
	}
	if repetitions > mostSeeds {
		seeds += ", …"
	}
	p.Wrap(2, Dim.Textf("seeds: dataset %d; methods %s", g.Dataset.Seed.Value(), seeds))
}

func (p *Printer) candidates(e *plan.Experiment) {
	const alignedTogether = 1000 // a group may have a million
	var group *plan.Group
	var rows []row
	flush := func() {
		p.table(&table{columns: []column{{roomy: methodWidth}, {roomy: 16}, {}}, rows: rows})
		rows = rows[:0]
	}
	for c := range e.Candidates() {
		if c.Group != group || len(rows) == alignedTogether {
			flush()
		}
		if c.Group != group {
			group = c.Group
			p.groupHeading(group)
		}
		var inCase Span
		if c.Case != manifest.DefaultCase {
			inCase = Plain.Text("case " + c.Case)
		}
		method := spell.Configuration(c.Implementation.Definition.Name, c.Implementation.Parameters)
		rows = append(rows, row{cells: []Span{Plain.Text(method), inCase, Dim.Text(spell.ShortID(c.ID.String()))}})
	}
	flush()
}
