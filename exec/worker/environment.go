package worker

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"metewand/exec/worker/warden"
	"metewand/rules/record"
)

const devicesVariable = "CUDA_VISIBLE_DEVICES="

// threadVariables are those by which numerical libraries size their pools.
const threadVariables = `OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS BLIS_NUM_THREADS
	VECLIB_MAXIMUM_THREADS NUMBA_NUM_THREADS NUMEXPR_NUM_THREADS RAYON_NUM_THREADS POLARS_MAX_THREADS
	JULIA_NUM_THREADS R_DATATABLE_NUM_THREADS RCPP_PARALLEL_NUM_THREADS TF_NUM_INTRAOP_THREADS GOMAXPROCS`

// An environment is a list of NAME=value.
type environment []string

func (e environment) index(name string) int {
	return slices.IndexFunc(e, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// set adds a variable. One that is there is replaced only by force.
func (e *environment) set(name, value string, force bool) {
	if at := e.index(name); at < 0 {
		*e = append(*e, name+"="+value)
	} else if force {
		(*e)[at] = name + "=" + value
	}
}

func (st *station) environment() environment {
	env := environment(slices.Clone(st.program.Env))
	// Untimed work gets one thread, unless the user says otherwise: it runs many
	// at once, and a sum's last digits can depend on how many threads share it.
	for name := range strings.FieldsSeq(threadVariables) {
		env.set(name, strconv.Itoa(max(1, st.key.threads)), st.key.threads > 0)
	}
	if name, devices, requested := strings.Cut(st.key.devices, "="); requested {
		env.set(name, devices, true)
		env.set("CUDA_DEVICE_ORDER", "PCI_BUS_ID", true)
	}
	env.set("PWD", st.work, true)
	if st.key.sandbox {
		env.set("TMPDIR", "/tmp", true)
		env.set("HOME", st.sandboxHome(), true)
	}
	env.set("TMPDIR", st.temp, false)
	return env
}

// order describes a launch of argv to the warden.
func (st *station) order(argv []string) (warden.Order, error) {
	if entry := st.program.Entry; len(entry) > 0 {
		if st.key.sandbox { // The program can be looked for only from inside.
			entry = []string{"/bin/sh", "-c", `exec "$@"`, "sh"}
		}
		argv = slices.Concat(entry, argv)
	}
	launch := warden.Launch{Argv: argv, Env: st.environment(), Dir: st.work}
	if len(argv) > 0 {
		launch.Path = st.locate(argv[0], launch.Env)
	}
	if launch.Path == "" {
		return nil, faultf(record.WorkerCrashed, "cannot start %q: it is not on PATH; for a file of the project write ./NAME",
			strings.Join(argv[:min(1, len(argv))], ""))
	}
	for i := range st.key.cores {
		cores := st.pool.cores()
		launch.CPUs = append(launch.CPUs, cores[(st.key.firstCore+i)%len(cores)])
	}
	return launch.Order()
}

// locate searches the worker's PATH, which exec.LookPath cannot.
func (st *station) locate(name string, env environment) string {
	if strings.Contains(name, "/") {
		return name
	}
	path := os.Getenv("PATH")
	if at := env.index("PATH"); at >= 0 {
		path = strings.TrimPrefix(env[at], "PATH=")
	}
	for _, folder := range filepath.SplitList(path) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(st.work, folder)
		}
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return filepath.Join(folder, name)
		}
	}
	return ""
}
