package cli

import (
	"runtime"
	"runtime/debug"

	"metewand/exec/cli/render"
	"metewand/rules/spell"
)

// release enters no key and no stored record, so an upgrade runs nothing again.
const release = "0.1.0"

type versionCommand struct{}

type versionReport struct {
	envelope
	Release  string `json:"release"`
	Revision string `json:"revision,omitempty"`
	Go       string `json:"go"`
	System   string `json:"system"`
}

func (*versionCommand) Run(s *session) error {
	r := &versionReport{Release: release, Go: runtime.Version(), System: runtime.GOOS + "/" + runtime.GOARCH}
	if info, known := debug.ReadBuildInfo(); known {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				r.Revision = setting.Value
			}
		}
	}
	return s.finish(r, nil, func(out *render.Printer) {
		details := r.Go + ", " + r.System
		if r.Revision != "" {
			details = spell.ShortID(r.Revision) + ", " + details
		}
		out.Linef("metewand %s (%s)", r.Release, details)
	})
}
