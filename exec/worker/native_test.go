package worker_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"metewand/sdk/protocol"
)

// TestMain lets the test binary stand in for a native worker and for an engine.
func TestMain(m *testing.M) {
	switch os.Getenv("AS") {
	case "worker":
		serveNative()
	case "engine":
		serveEngine()
	default:
		m.Run()
	}
}

// steps is a native worker's parameters: what it is to do, in order.
type steps struct {
	Do []string `json:"do"`
}

type native struct {
	requests *protocol.Reader
	replies  *os.File
	calls    int
	failing  bool // at the next reset
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func serveNative() {
	for fd := protocol.RequestFD; fd <= protocol.ForkReplyFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	w := &native{requests: protocol.NewReader(os.NewFile(protocol.RequestFD, "requests")), replies: os.NewFile(protocol.ReplyFD, "replies")}
	for {
		var request protocol.Request
		if w.requests.Read(&request) != nil {
			w.perform(&request, strings.Fields(os.Getenv("AT_EXIT")), new(protocol.Reply))
			return
		}
		reply := w.answer(&request)
		fmt.Print(request.LogMark)
		w.send(reply)
		if reply.More {
			w.sendTrace(request.Trace)
		}
	}
}

func (w *native) send(reply *protocol.Reply) { must(protocol.Write(w.replies, reply)) }

func (w *native) answer(request *protocol.Request) *protocol.Reply {
	switch request.Type {
	case protocol.Hello:
		reply := &protocol.Reply{Type: protocol.Hello, Protocol: protocol.Version, PID: os.Getpid()}
		for name := range strings.FieldsSeq(os.Getenv("CAN")) {
			reply.Capabilities = append(reply.Capabilities, protocol.Capability(name))
		}
		return w.perform(request, strings.Fields(os.Getenv("AT_HELLO")), reply)
	case protocol.Reset:
		if w.failing {
			return &protocol.Reply{Type: protocol.Error, Message: "cannot reset"}
		}
		return &protocol.Reply{Type: protocol.Done}
	}
	script := request.Parameters
	if request.Result != nil {
		script = request.Result
	} else if request.ResultDir != "" {
		script, _ = os.ReadFile(filepath.Join(request.ResultDir, protocol.DataFile))
	}
	var plan steps
	must(json.Unmarshal(script, &plan))
	if request.Pause != "" {
		w.send(&protocol.Reply{Type: protocol.Ready})
		must(w.requests.Read(new(protocol.Request)))
	}
	w.calls++
	return w.perform(request, plan.Do, &protocol.Reply{Type: protocol.Result, Value: []byte("{}"), More: request.Trace != nil})
}

func (w *native) perform(request *protocol.Request, script []string, reply *protocol.Reply) *protocol.Reply {
	for _, step := range script {
		verb, argument, _ := strings.Cut(step, ":")
		argument = strings.NewReplacer("$OUT", request.OutputDir, "$DATA", request.DatasetDir, "$TMP", os.TempDir()).Replace(argument)
		w.misbehave(verb, argument, reply)
		w.consume(verb, argument)
		if value := w.inspect(verb, argument); value != nil {
			reply.Value, _ = json.Marshal(value)
		}
	}
	return reply
}

func (w *native) misbehave(verb, argument string, reply *protocol.Reply) {
	number, _ := strconv.Atoi(argument)
	switch verb {
	case "exit":
		os.Exit(number)
	case "signal":
		must(syscall.Kill(os.Getpid(), syscall.Signal(number)))
		time.Sleep(time.Hour)
	case "raw":
		_, _ = w.replies.WriteString(argument)
	case "oversize":
		_, _ = w.replies.Write(bytes.Repeat([]byte("x"), protocol.MaxFrame+1))
	case "hangup":
		must(w.replies.Close())
	case "raise":
		*reply = protocol.Reply{Type: protocol.Error, Code: protocol.ErrorCode(argument), Message: "singular", Traceback: "solve.c:3"}
	case "version":
		reply.Protocol = number
	case "role":
		reply.Role = protocol.Role(argument)
	case "novalue":
		reply.Value = nil
	case "failreset":
		w.failing = true
	case "observe":
		w.send(&protocol.Reply{Type: protocol.Observed, Observations: []protocol.Observation{{Kind: "library", Name: argument}}})
	}
}

func (w *native) consume(verb, argument string) {
	number, _ := strconv.Atoi(argument)
	switch verb {
	case "sleep":
		time.Sleep(time.Duration(number) * time.Millisecond)
	case "hang":
		time.Sleep(time.Hour)
	case "hold":
		runtime.KeepAlive(bytes.Repeat([]byte("x"), number<<20))
	case "print":
		fmt.Println(argument)
	case "flood":
		for chunk := bytes.Repeat([]byte("x"), 1<<20); number > 0; number-- {
			_, _ = os.Stdout.Write(chunk)
		}
	case "write":
		must(os.WriteFile(argument, []byte("written"), 0o644))
	case "shell":
		command := exec.Command("/bin/sh", "-c", argument)
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		must(command.Run())
	case "daemon": // in a session of its own, and an orphan
		command := exec.Command("/bin/sh", "-c", `sleep 600 & echo $! > "$0.part"; mv "$0.part" "$0"`, argument)
		command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		must(command.Run())
	}
}

func (w *native) inspect(verb, argument string) any {
	switch verb {
	case "pid":
		return os.Getpid()
	case "calls":
		return w.calls
	case "getenv":
		if value, set := os.LookupEnv(argument); set {
			return value
		}
		return "unset"
	case "read":
		text, err := os.ReadFile(argument)
		if err != nil {
			return "unreadable"
		}
		return string(text)
	case "canwrite":
		return os.WriteFile(argument, nil, 0o644) == nil
	case "connect":
		connection, err := net.Dial("tcp", argument)
		return err == nil && connection.Close() == nil
	}
	return nil
}

func (w *native) sendTrace(plan *protocol.TracePlan) {
	must(os.Mkdir(filepath.Join(plan.Dir, "big"), 0o755))
	must(os.WriteFile(filepath.Join(plan.Dir, "big", protocol.DataFile), []byte("3"), 0o644))
	w.send(&protocol.Reply{Type: protocol.Trace, Points: []protocol.Point{{Index: 1, TimeNS: 10}, {Index: 2, TimeNS: 20, Value: []byte("2")}}})
	w.send(&protocol.Reply{Type: protocol.Trace, InstrumentedTimeNS: new(int64(40)), Stop: "max_trace_points",
		Points: []protocol.Point{{Index: 3, TimeNS: 30, Dir: os.Getenv("SNAPSHOT_PREFIX") + "big"}}})
	w.send(&protocol.Reply{Type: protocol.Done})
}
