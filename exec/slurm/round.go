package slurm

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"metewand/cache/disk"
	"metewand/cache/remote"
	"metewand/exec/build"
	"metewand/graph"
)

// The names in a round's folder, beside the remote cache's ac/ and cas/.
const (
	briefName     = "round.json"
	programName   = "metewand"
	logsDir       = "logs"
	journalsDir   = "journals"
	cancelledName = "cancelled"
)

// A roundDir is the folder of one round.
type roundDir string

func (r roundDir) path(names ...string) string {
	return filepath.Join(append([]string{string(r)}, names...)...)
}

// A brief is what all the tasks of a round are told. It is written before any is submitted.
type brief struct {
	header
	Project Project `json:"project"`
	Arrays  []array `json:"arrays"`

	Ignore    []string `json:"ignore"`
	Platform  string   `json:"platform,omitempty"`
	Locked    bool     `json:"locked,omitempty"`
	FailFast  bool     `json:"fail_fast,omitempty"`
	Retry     bool     `json:"retry,omitempty"`
	Remeasure bool     `json:"remeasure,omitempty"`
}

// A Project is a manifest and a selection as they were when the build began.
type Project struct {
	Root         string `json:"root"`
	ManifestName string `json:"manifest_name"`
	// Files holds the manifest and all that it was read from.
	Files   map[string][]byte `json:"files"`
	Targets []string          `json:"targets"`
	Where   []string          `json:"where"`
}

// An order is what one task is told.
type order struct {
	// Probe names an experiment whose policy is to be tried, and Memo is where the answer is remembered.
	Probe string       `json:"probe,omitempty"`
	Memo  graph.Key    `json:"memo,omitzero"`
	Share *build.Share `json:"share,omitempty"`
	// After lists the tasks whose results it builds on.
	After []int `json:"after,omitempty"`
}

func taskKey(what string, numbers ...int) graph.Key {
	key := graph.Key{}.With("slurm/1", what)
	for _, number := range numbers {
		key = key.With(strconv.Itoa(number))
	}
	return key
}

// A round is the tasks that were submitted together.
type round struct {
	dir roundDir
	brief
	post  *remote.Client
	tasks []task
	// unread is set while the journals may hold more than the driver has taken in.
	unread bool
}

// openRound returns nil for a folder whose brief was never written.
func openRound(dir roundDir) (r *round, err error) {
	r = &round{dir: dir}
	if found, err := readJSON(dir.path(briefName), &r.brief); !found {
		return nil, err
	}
	return r, r.open()
}

func (r *round) open() (err error) {
	for _, a := range r.Arrays {
		for index := range a.Count {
			r.tasks = append(r.tasks, task{element: element{a.Name, index}, listing: listing{state: "PENDING"}})
		}
	}
	r.post, err = openStore(string(r.dir))
	return err
}

func (r *round) supplies(task int) build.Parcel {
	return build.Parcel{Post: r.post, Key: taskKey("supplies", task)}
}

func (r *round) background() build.Parcel {
	return build.Parcel{Post: r.post, Key: taskKey("background")}
}

func (r *round) parcel(id runID, number int) build.Parcel {
	return build.Parcel{Post: r.post, Key: taskKey("parcel", id.task, id.run, number)}
}

func (r *round) putOrder(ctx context.Context, task int, o order) error {
	text, err := json.Marshal(o)
	if err == nil {
		err = r.post.Publish(ctx, nil, remote.Batch{Recipe: taskKey("order", task), Items: []remote.Item{{ID: graph.Sum(text), Data: text}}})
	}
	if err == nil && r.post.Failed() {
		err = fmt.Errorf("the shared folder %s %s", r.dir, r.post.Trouble())
	}
	return err
}

func (r *round) order(ctx context.Context, task int) (o *order, err error) {
	err = r.post.Fetch(ctx, []graph.Key{taskKey("order", task)}, func(_ graph.Key, items []remote.Item) error {
		return json.Unmarshal(items[0].Data, &o)
	})
	if err == nil && o == nil {
		err = fmt.Errorf("%s has no readable order for task %d", r.dir, task)
	}
	return o, err
}

// newRound writes all that the tasks of some waves need.
func (d *driver) newRound(ctx context.Context, waves ...[]load) (*round, error) {
	name := strings.ToLower(rand.Text()[:10])
	r := &round{dir: roundDir(filepath.Join(d.exchange.rounds(), d.owner+"-"+name)), brief: brief{
		header: header{version}, Project: d.project, Arrays: d.layOut(name, waves...), Ignore: append([]string{d.build.OutputDir, d.build.CacheDir}, d.build.Ignore...),
		Platform: d.build.Platform, Locked: d.build.Locked, FailFast: d.build.FailFast, Retry: d.build.Retry, Remeasure: d.build.Remeasure,
	}}
	err := errors.Join(r.open(), disk.MkdirAll(r.dir.path(logsDir)), disk.MkdirAll(r.dir.path(journalsDir)))
	if err == nil {
		err = errors.Join(d.placeProgram(r.dir.path(programName)), d.writeOrders(ctx, r, slices.Concat(waves...)))
	}
	if err == nil {
		err = writeJSON(r.dir.path(briefName), r.brief)
	}
	if err != nil {
		return nil, errors.Join(err, disk.RemoveAll(string(r.dir)))
	}
	return r, nil
}

func (d *driver) writeOrders(ctx context.Context, r *round, loads []load) (err error) {
	doneBy := map[*build.Chore]int{}
	for task, l := range loads {
		o := order{Probe: l.probe}
		for _, chore := range l.chores {
			doneBy[chore] = task
		}
		for _, block := range l.blocks {
			for _, chore := range block.After {
				if !slices.Contains(o.After, doneBy[chore]) {
					o.After = append(o.After, doneBy[chore])
				}
			}
		}
		if l.probe != "" {
			o.Memo = d.memoKey(l.policy)
		} else if o.Share, err = d.coordinator.Hand(ctx, l.chores, l.blocks, r.supplies(task)); err != nil {
			return err
		}
		if err := r.putOrder(ctx, task, o); err != nil {
			return err
		}
	}
	return nil
}

// placeProgram gives a round a copy of this program, which may be on a local disk, or be replaced while tasks wait.
func (d *driver) placeProgram(path string) error {
	if d.placed != "" && os.Link(d.placed, path) == nil {
		return nil
	}
	own, err := os.Open("/proc/self/exe")
	if err != nil {
		return fmt.Errorf("--executor slurm needs Linux: %w", err)
	}
	defer own.Close()
	copied, err := disk.CreateTemp(filepath.Dir(path), 0o777)
	if err != nil {
		return err
	}
	defer copied.Discard()
	if _, err := io.Copy(copied, own); err != nil {
		return err
	}
	d.placed = path
	return copied.Commit(path)
}
