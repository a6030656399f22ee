package cli

import (
	"context"
	"errors"
	"slices"

	"metewand/exec/build"
	"metewand/exec/cli/render"
	"metewand/exec/slurm"
	"metewand/rules/diag"
	"metewand/rules/record"
)

// drive runs the engine with its events on show, and turns a result that is not OK into errFailed.
func (s *session) drive(p project, engine func(context.Context, build.Options) (*build.Result, error), options build.Options) (*build.Result, error) {
	monitor := s.monitor(p)
	options.Events = monitor.show
	result, err := engine(s.interruptible(), options)
	if err = monitor.close(result.Diagnostics, err); err == nil && !result.OK() {
		err = errFailed
	}
	return result, err
}

// forecast is for this machine, unless there is a cluster.
func (s *session) forecast(p project, options build.Options, cluster *slurm.Options) (*record.Forecast, []slurm.Script, error) {
	monitor := s.monitor(p)
	options.Events = monitor.show
	if cluster != nil {
		forecast, scripts, remarks, err := cluster.Forecast(s.interruptible(), options)
		return forecast, scripts, monitor.close(remarks, err)
	}
	forecast, remarks, err := build.Forecast(s.interruptible(), options)
	return forecast, nil, monitor.close(remarks, err)
}

// A monitor shows events in the session's form of output.
type monitor struct {
	session *session
	project project
	display *render.Monitor
	shown   diag.List
}

func (s *session) monitor(p project) *monitor {
	return &monitor{session: s, project: p, display: render.NewMonitor(s.log)}
}

func (m *monitor) show(event record.Event) {
	if event.Diagnostic != nil {
		event.Diagnostic = &m.project.fromHere(diag.List{*event.Diagnostic})[0]
		m.shown = append(m.shown, *event.Diagnostic)
	}
	if m.session.Output != jsonlOutput {
		m.display.Show(event)
	} else if m.session.writeJSON(event) == nil {
		_ = m.session.out.Flush() // the report meets the same failure, and tells of it
	}
}

// close ends the display, keeps the engine's diagnostics for the report, and returns its error as the user should see it.
func (m *monitor) close(remarks diag.List, err error) error {
	m.display.Close()
	s := m.session
	for _, remark := range m.project.fromHere(remarks) {
		if !s.human() || !slices.Contains(m.shown, remark) {
			s.remarks = append(s.remarks, remark)
		}
	}
	var problems diag.List
	switch {
	case err != nil && s.ctx.Err() != nil:
		return context.Canceled
	case errors.As(err, &problems):
		return m.project.fromHere(problems)
	}
	return err
}
