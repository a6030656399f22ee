package metewand

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"metewand/sdk/protocol"
)

// converse has a method answer requests, and returns its replies after hello.
func converse(t *testing.T, role Role, log *bytes.Buffer, requests ...protocol.Request) (replies []protocol.Reply) {
	var sent []byte
	for _, request := range append([]protocol.Request{{Type: protocol.Hello, Protocol: protocol.Version, Role: role.name()}}, requests...) {
		sent = must(protocol.Append(sent, &request))
	}
	if err := serve(bytes.NewReader(sent), log, []Role{role}); err != nil {
		t.Fatal(err)
	}
	for frames := protocol.NewReader(log); ; {
		var reply protocol.Reply
		if err := frames.Read(&reply); errors.Is(err, io.EOF) {
			return replies[1:]
		} else if err != nil {
			t.Fatal(err)
		}
		replies = append(replies, reply)
	}
}

func TestCallbacksFallOnTheirSideOfThePause(t *testing.T) {
	for pause, want := range map[protocol.Pause]string{
		protocol.BeforePrepare: "hello ready prepare function convert result reset done",
		protocol.BeforeExecute: "hello prepare ready function convert result reset done",
	} {
		var log bytes.Buffer
		note := func(word string) error { return protocol.Write(&log, &protocol.Reply{Type: protocol.Type(word)}) }
		method := Method[Value, int, int]{
			Prepare:  func(Value, *Context) (int, error) { return 1, note("prepare") },
			Function: func(state int, _ *Context) (int, error) { return state + 1, note("function") },
			Convert:  func(output int, _ *Context) (any, error) { return output + 1, note("convert") },
			Reset:    func(int, *Context) error { return note("reset") },
		}
		got := "hello"
		for _, reply := range converse(t, method, &log, protocol.Request{Type: protocol.Execute, Pause: pause},
			protocol.Request{Type: protocol.Start}, protocol.Request{Type: protocol.Reset}) {
			if got += " " + string(reply.Type); reply.Type == protocol.Result && string(reply.Value) != "3" {
				t.Errorf("the result is %s", reply.Value)
			}
		}
		if got != want {
			t.Errorf("%s: %s", pause, got)
		}
	}
}

func TestTraceLimits(t *testing.T) {
	climb := Function(func(_ Value, c *Context) (int, error) {
		i := 1
		for i < 10 && c.Trace.Record(i, func() any { return i * 100 }, map[string]float64{"height": float64(i)}) {
			i++
		}
		return i, nil
	})
	high := &protocol.Target{Metric: "height", Direction: "at_least", Threshold: 5}
	for want, plan := range map[string]protocol.TracePlan{
		"1* 2 3 4* 5 6 7 8* 9 ":       {Every: 4},
		"1 2* 3* schedule_exhausted":  {Indices: []int64{2, 3}},
		"1 2* 3 4 5* 6 7 8 9 ":        {Indices: []int64{2}, Target: high},
		"1* 2* 3* max_trace_points":   {MaxPoints: 3},
		"1* 2 3* max_observations":    {Every: 3, MaxSnapshots: 2},
		"1* 2* max_buffer_bytes":      {MaxBytes: 7},
		"1* 2* 3* 4* 5* 6* 7* 8* 9* ": {},
	} {
		got := ""
		replies := converse(t, climb, new(bytes.Buffer), protocol.Request{Type: protocol.Execute, Trace: &plan})
		for _, reply := range replies {
			for _, point := range reply.Points {
				if got += fmt.Sprint(point.Index); string(point.Value) == fmt.Sprint(point.Index*100) {
					got += "*"
				}
				got += " "
			}
			got += reply.Stop
		}
		if got != want || !replies[0].More || replies[len(replies)-1].Type != protocol.Done {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALongTraceTakesSeveralFramesAndSurvivesAPanic(t *testing.T) {
	const points = 100
	method := Function(func(_ Value, c *Context) (int, error) {
		for i := range points {
			c.Trace.Record(i, func() any { return make([]float64, inlineBytes/8+i/(points-1)) }, nil)
		}
		panic("diverged")
	})
	plan := &protocol.TracePlan{Dir: t.TempDir()}
	replies := converse(t, method, new(bytes.Buffer), protocol.Request{Type: protocol.Execute, Trace: plan})
	var all []protocol.Point
	for _, reply := range replies {
		all = append(all, reply.Points...)
	}
	if replies[0].Message != "panic: diverged" || len(all) != points || len(replies[1].Points) == points {
		t.Fatalf("%q, with %d points in %d frames", replies[0].Message, len(all), len(replies))
	}
	if _, err := os.Stat(filepath.Join(plan.Dir, all[points-1].Dir, "data.value.0.npy")); err != nil || all[0].Dir != "" {
		t.Errorf("only the last snapshot should have a file: %v", err)
	}
}

func TestFailures(t *testing.T) {
	returning := func(result any, err error) Role {
		return Function(func(Value, *Context) (any, error) { return result, err })
	}
	for want, role := range map[string]Role{
		": EOF":                                 returning(nil, io.EOF),
		"malformed: result: the function retur": returning(nil, nil),
		"malformed: result.f: func()":           returning(object{"f": func() {}}, nil),
		`: data: there is no "X"`:               Function(func(struct{ X int }, *Context) (int, error) { return 0, nil }),
		": panic: only a dataset with from:":    Function(func(_ Value, c *Context) (uint64, error) { return c.ParentSeed(), nil }),
		": the Method needs a Prepare":          Method[Value, int, int]{Function: func(int, *Context) (int, error) { return 0, nil }},
		"unsupported: this worker does not ser": Dataset(func(*Context) (int, error) { return 0, nil }),
	} {
		reply := converse(t, role, new(bytes.Buffer), protocol.Request{Type: protocol.Execute})[0]
		if got := string(reply.Code) + ": " + reply.Message; reply.Type != protocol.Error || !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
