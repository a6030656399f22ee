package cli

import (
	"errors"

	"metewand/exec/cli/render"
	"metewand/exec/evidence"
	"metewand/rules/diag"
	"metewand/rules/record"
	"metewand/rules/spell"
)

type verifyCommand struct{}

type verifyReport struct {
	envelope
	record.Verification
}

func (*verifyCommand) Run(s *session) error {
	p := s.project()
	v, err := evidence.Verify(s.interruptible(), p.outputDir, s.waiting)
	switch {
	case errors.Is(err, evidence.ErrNoEvidence):
		return p.noEvidence(diag.Error)
	case err != nil:
		return err
	case !v.OK():
		err = errFailed
	}
	return s.finish(&verifyReport{Verification: *v}, err, func(out *render.Printer) {
		for _, damage := range v.Damage {
			out.Wrap(0, render.Red.Textf("damaged %s: ", damage.Kind), render.Plain.Textf("%s: %s", damage.Name, damage.Message))
		}
		finding := "all intact"
		if !v.OK() {
			finding = spell.Count(len(v.Damage), "fault")
		}
		out.Linef("Checked %s and %s (%s): %s.", spell.Count(v.Records, "record"), spell.Count(v.Artifacts, "artifact"), render.Bytes(v.Bytes), finding)
		if v.Reopened > 0 {
			out.Linef("The next `metewand build` redoes %s.", spell.Count(v.Reopened, "slot"))
		}
		if v.Lost > 0 {
			out.Linef("History lacks %s, set aside earlier.", spell.Count(v.Lost, "damaged record"))
		}
		if v.Unrepaired != "" {
			out.Linef("The damage could not be set aside: %s.", v.Unrepaired)
		}
	})
}
