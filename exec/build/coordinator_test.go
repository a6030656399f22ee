package build_test

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"metewand/cache/remote"
	"metewand/exec/build"
	"metewand/fixtures/need"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/record"
)

// A porter is a courier within one process.
type porter struct {
	post    *remote.Client
	parcels []build.Parcel
}

func (*porter) Started(build.Start) error { return nil }

func (p *porter) next() build.Parcel {
	p.parcels = append(p.parcels, build.Parcel{Post: p.post, Key: graph.Key{}.With(strconv.Itoa(len(p.parcels)))})
	return p.parcels[len(p.parcels)-1]
}

func (p *porter) Post(send func(build.Parcel) error) error { return send(p.next()) }

// spread has one assistant do the chores, and another the first block.
func spread(t *testing.T, options build.Options) *build.Result {
	t.Helper()
	post, err := remote.Open("file://"+t.TempDir(), remote.Options{})
	conditions, unprobed := build.Probe(t.Context(), options.Manifest.Experiments[0].ExecutionPolicy, "", t.TempDir())
	if err != nil || unprobed != nil {
		t.Fatal(err, unprobed)
	}
	options.Depot = post
	courier, byExperiment := &porter{post: post}, map[string]action.Conditions{"main": conditions}
	assist := func(ctx context.Context, c *build.Coordinator, chores []*build.Chore, blocks []build.Block) {
		share, err := c.Hand(ctx, chores, blocks, courier.next())
		if err != nil {
			t.Fatal(err)
		}
		node := options
		node.CacheDir = filepath.Join(t.TempDir(), "cache")
		if objections, err := build.Assist(ctx, node, build.Assignment{Share: share, Supplies: courier.parcels, Courier: courier}); err != nil || objections.Differences != nil {
			t.Fatal(objections, err)
		}
	}
	result, err := build.Coordinate(t.Context(), options, func(ctx context.Context, c *build.Coordinator) error {
		demand, err := c.Review(ctx, byExperiment, true)
		if err != nil {
			return err
		}
		assist(ctx, c, demand.Chores, nil)
		assist(ctx, c, nil, demand.Blocks[:1])
		for _, parcel := range courier.parcels {
			if err := c.Receive(ctx, parcel, true, func(graph.Digest) {}); err != nil {
				return err
			}
		}
		_, err = c.Review(ctx, byExperiment, true)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAssistantsDoTheirShareAndNoMore(t *testing.T) {
	options := project(t, []byte(plainCode), need.Python(t), "{timing-scope: none, worker-reuse: true}", curve, 2)
	result := spread(t, options)
	if result.Slots.Accepted != 5 || result.Actions[record.Materialize].Ran != 10 || result.Actions[record.Execute].Ran != 10 {
		t.Errorf("%+v, %+v", result.Slots, result.Actions)
	}
	if got := mustBuild(t, options).Actions[record.Execute]; got != (record.ActionCounts{Ran: 190, Cached: 10}) {
		t.Errorf("a local build then had %+v", got)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stopped := options
	stopped.Remeasure, stopped.Events = true, func(event record.Event) {
		if event.Progress != nil { // the first comes before any measurement
			interrupt()
		}
	}
	if _, err := build.Run(ctx, stopped); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if result = spread(t, options); result.Slots.Accepted != 5 || result.Actions[record.Execute].Ran != 10 {
		t.Errorf("after an interrupted --remeasure: %+v, %+v", result.Slots, result.Actions)
	}
}

func TestAMeasurementTooLargeForARemoteComesBack(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves 38 MB")
	}
	code := strings.Replace(plainCode, "def lu(data, context):\n", `def lu(data, context):
    for index in range(1200 if context.parameters["variant"] == 1 else 0):
        context.trace.record(index, {"beta": [0, "x" * 32000], "method": 1})
`, 1)
	const snapshots = "{kind: profile, max-buffer-bytes: 1 GiB, default: {delivery: buffered_profile, instrumented-scope: loop, check-schedule: {every: 1}}}"
	if result := spread(t, project(t, []byte(code), need.Python(t), "{}", snapshots, 1)); result.Slots.Accepted != 5 {
		t.Errorf("%+v", result.Slots)
	}
}
