package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"metewand/exec/worker/home"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// resultFile is where, in its output folder, a command writes its result.
const resultFile = "result.json"

// Run runs a program's Argv as it is, such as a compiler, and gives its working folder.
func (p *Pool) Run(ctx context.Context, program *Program) (*Outcome, error) {
	v, err := p.visit(ctx, stationKey{program: program.identity(), bare: true}, program)
	if err != nil {
		return nil, err
	}
	process, err := v.launch(program.Argv)
	if err == nil {
		v.session = &process.main
		err = process.await(ctx, limit{})
	}
	if v.dismiss(ctx, err, false); err == nil {
		folder := p.yard.NewPath()
		v.outcome.Output.Dir, v.outcome.folders, v.broken = folder, []string{folder}, true
		if err = home.Move(folder, v.work); errors.Is(err, home.ErrNotFolder) {
			err = faultf(record.WorkerError, "%s removed its working folder", program.Argv[0])
		}
	}
	return v.leave(ctx, err)
}

// await waits for a program that is not spoken to, and judges how it ended.
func (p *process) await(ctx context.Context, within limit) error {
	p.main.channel.close()
	if err := p.main.waitFor(ctx, within, func() bool { return p.exit != nil }); err != nil {
		return err
	}
	name, status := p.station.program.Argv[0], unix.WaitStatus(p.exit.Code)
	switch {
	case status.Signaled():
		return crash(name, status)
	case status.ExitStatus() != 0:
		return faultf(record.WorkerError, "%s exited with status %d%s", name, status.ExitStatus(), p.log.lastWords())
	}
	return nil
}

func (t *trial) runCommand(ctx context.Context) error {
	err := t.timeCommand(ctx)
	t.close()
	if t.dismiss(ctx, err, false); err != nil {
		return err
	}
	if t.outcome.Output.Dir, err = t.keep(t.output); err != nil {
		return err
	}
	from, to := filepath.Join(t.outcome.Output.Dir, resultFile), filepath.Join(t.outcome.Output.Dir, protocol.DataFile)
	_, noResult := os.Lstat(from)
	_, noData := os.Lstat(to)
	switch {
	case noResult == nil && noData == nil:
		return faultf(record.MalformedResult, "the name %s is taken by the result itself: give the file in {output_dir} another", protocol.DataFile)
	case noResult == nil:
		return os.Rename(from, to)
	case errors.Is(noData, fs.ErrNotExist):
		return faultf(record.MalformedResult, "%s exited without writing {output_dir}/%s", t.program.Argv[0], resultFile)
	}
	return noData
}

func (t *trial) timeCommand(ctx context.Context) error {
	if t.job.Trace != nil {
		return lacking(protocol.CanTrace, "a buffered profile")
	}
	argv, err := manifest.ExpandCommand(t.program.Argv, t.placeholder)
	if err != nil {
		return faultf(record.WorkerError, "%v", err)
	}
	for _, name := range []string{"worker_reuse", "warmup_runs"} {
		if control := t.result.Controls[name]; control.Enforced {
			if err := t.forgo(name, string(control.Requested), faultf(record.ProtocolError, "a command starts anew each time, so it cannot have %s", name)); err != nil {
				return err
			}
		}
	}
	if err := t.open(ctx); err != nil {
		return err
	}
	p, err := t.launch(argv)
	if err != nil {
		return err
	}
	t.session, t.began = &p.main, p.launchedAt
	err = p.await(ctx, t.timeout(t.began).or(t.executeDeadline()))
	if t.suspended() {
		return ErrSuspended
	}
	(&meter{session: t.session}).readEnded(t.result)
	if err != nil {
		return t.judgeMemory(err)
	}
	return t.stop(p.exitedAt)
}

func (t *trial) placeholder(name string) (string, bool) {
	job := t.job
	group, field, _ := strings.Cut(name, ".")
	switch {
	case name == "dataset_dir":
		return job.DatasetDir, job.DatasetDir != ""
	case name == "problem_dir": // with no preparation, the dataset passes through
		return cmp.Or(job.ProblemDir, job.DatasetDir), job.DatasetDir != ""
	case name == "output_dir":
		return t.output.Path, true
	case name == "seed" && job.Seed != nil:
		return strconv.FormatUint(*job.Seed, 10), true
	case name == "small_seed" && job.Seed != nil:
		return strconv.FormatUint(protocol.SmallSeed(*job.Seed), 10), true
	case group == "parameters":
		return argument(job.Parameters, field)
	case group == "problem_parameters":
		return argument(job.ProblemParameters, field)
	case group == "control":
		return argument(job.Control, field)
	}
	return "", false
}

// argument spells a field of an object for a command line: a string as its text, all else as JSON.
func argument(object json.RawMessage, field string) (string, bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil || fields[field] == nil {
		return "", false
	}
	var text string
	if fields[field][0] != '"' || json.Unmarshal(fields[field], &text) != nil {
		text = string(fields[field])
	}
	return text, true
}
