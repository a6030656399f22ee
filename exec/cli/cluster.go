package cli

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"metewand/exec/slurm"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

const exchangeName = ".metewand-slurm"

// clusterFlags say where work runs, which decides its platform.
type clusterFlags struct {
	Executor    string   `enum:"local,slurm" default:"local" placeholder:"NAME" help:"Where work runs: local, or slurm for a cluster's nodes."`
	SlurmOption []string `sep:"none" placeholder:"OPTION" help:"An option for sbatch, as in --slurm-option=--partition=short. May be repeated."`

	exchangeFlag `embed:""`
}

type exchangeFlag struct {
	SlurmDir string `path:"" placeholder:"DIR" help:"A folder that the nodes share. Default: .metewand-slurm, beside the manifest."`
}

// check refuses a cluster's flags on the command line of a local build, which
// would run on the login node. As defaults they only wait for --executor.
func (f clusterFlags) check(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		if step.Flag != nil && strings.HasPrefix(step.Flag.Name, "slurm-") && f.Executor != "slurm" {
			return refusal("bad_usage", "--"+step.Flag.Name+" has no effect on a local build", "add --executor slurm")
		}
	}
	return nil
}

func (f exchangeFlag) exchange(p project) string {
	return absolute(cmp.Or(f.SlurmDir, filepath.Join(p.root, exchangeName)))
}

// warnOfJobs keeps a local build from repeating a cluster's work unawares.
func (f clusterFlags) warnOfJobs(s *session, p project) {
	if (slurm.Options{Dir: f.exchange(p), ManifestName: p.manifestName}).Uncollected(p.root) {
		s.remark(diag.Warning, "slurm_uncollected", "a build on the cluster has jobs that this local build does not collect", "run it with --executor slurm")
	}
}

// cluster returns nil for a local build.
func (f clusterFlags) cluster(p project, targets selector) *slurm.Options {
	if f.Executor != "slurm" {
		return nil
	}
	return &slurm.Options{Dir: f.exchange(p), Sbatch: f.SlurmOption, ManifestName: p.manifestName, Targets: targets.Targets, Where: targets.Where}
}

// detachUnlessCtrlC leaves the jobs running after any other signal, such as the SIGTERM at the end of a login session.
func detachUnlessCtrlC(cluster *slurm.Options) (stop func()) {
	pressed := make(chan os.Signal, 1)
	signal.Notify(pressed, os.Interrupt)
	cluster.Detach = func() bool {
		signal.Stop(pressed) // waits until a signal in flight is delivered
		return len(pressed) == 0
	}
	return func() { signal.Stop(pressed) }
}

func (s *session) runTask(args []string) error {
	return slurm.RunTask(s.interruptible(), args, func(p slurm.Project) (*manifest.Manifest, error) {
		m, problems := manifest.Load(submittedFS{projectFS{os.DirFS(p.Root).(folderFS), p.Root}, p.Files}, p.ManifestName)
		if problems.HasErrors() {
			return nil, problems
		}
		return m, nil
	})
}

// submittedFS is a project in which some files read as they did when a job was submitted.
type submittedFS struct {
	projectFS
	files map[string][]byte
}

func (s submittedFS) Open(name string) (fs.File, error) {
	file, err := s.projectFS.Open(name)
	if text, kept := s.files[name]; kept && err == nil {
		return submittedFile{file, bytes.NewReader(text)}, nil
	}
	return file, err
}

type submittedFile struct {
	fs.File
	text io.Reader
}

func (f submittedFile) Read(into []byte) (int, error) { return f.text.Read(into) }
