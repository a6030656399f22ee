package report

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"metewand/fixtures/need"
)

// A browser is one tab of headless Chromium, driven by the DevTools protocol over a pipe.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
	events  []message
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

type object = map[string]any

func newBrowser(t *testing.T) *browser {
	home := t.TempDir()
	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--user-data-dir=" + home,
	}
	if os.Geteuid() == 0 { // as root it starts in no other way
		args = append(args, "--no-sandbox")
	}
	command := exec.Command(need.Program(t, "chromium"), args...)
	commands, to, err := os.Pipe()
	check(t, err)
	from, answers, err := os.Pipe()
	check(t, err)
	command.ExtraFiles, command.SysProcAttr = []*os.File{commands, answers}, &syscall.SysProcAttr{Setpgid: true}
	// Waiting for its output to end is waiting for all its children, which would else write into a folder that is being removed.
	var log strings.Builder
	command.Env, command.Stderr, command.WaitDelay = append(os.Environ(), "HOME="+home), &log, 30*time.Second
	check(t, command.Start())
	t.Cleanup(func() {
		_, _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL), command.Wait() // it is meant to die
		_, _ = to.Close(), from.Close()
		if t.Failed() {
			t.Logf("Chromium said: %.2000s", &log)
		}
	})
	check(t, cmp.Or(commands.Close(), answers.Close(), from.SetReadDeadline(time.Now().Add(4*time.Minute))))

	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", object{}, nil)
	}
	return b
}

func (b *browser) read() (m message) {
	b.t.Helper()
	text, err := b.from.ReadBytes(0)
	check(b.t, err)
	check(b.t, json.Unmarshal(text[:len(text)-1], &m))
	if m.Method != "" {
		b.events = append(b.events, m)
	}
	return m
}

func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" && !strings.HasPrefix(method, "Browser.") {
		request["sessionId"] = b.session
	}
	text, err := json.Marshal(request)
	check(b.t, err)
	_, err = b.to.Write(append(text, 0))
	check(b.t, err)
	answer := b.read()
	for answer.ID != b.calls {
		answer = b.read()
	}
	if answer.Error != nil {
		b.t.Fatalf("%s: %s", method, answer.Error)
	} else if result != nil {
		check(b.t, json.Unmarshal(answer.Result, result))
	}
}

// await waits for an event whose parameters hold some text, and returns them.
func (b *browser) await(method, text string) json.RawMessage {
	b.t.Helper()
	for i := 0; ; i++ {
		for i == len(b.events) {
			b.read()
		}
		if event := b.events[i]; event.Method == method && strings.Contains(string(event.Params), text) {
			return event.Params
		}
	}
}

// open loads a file, and returns its address.
func (b *browser) open(name, content string) string {
	b.t.Helper()
	address := url.URL{Scheme: "file", Path: filepath.Join(b.t.TempDir(), name)}
	check(b.t, os.WriteFile(address.Path, []byte(content), 0o666))
	b.call("Page.setLifecycleEventsEnabled", object{"enabled": true}, nil)
	var navigation struct{ LoaderID string }
	b.call("Page.navigate", object{"url": address.String()}, &navigation)
	b.await("Page.lifecycleEvent", fmt.Sprintf(`%q,"name":"load"`, navigation.LoaderID))
	return address.String()
}

// expect runs a script as if the user had, and checks what it gives.
func (b *browser) expect(script, want string) {
	b.t.Helper()
	var answer struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", object{"expression": script, "returnByValue": true, "userGesture": true}, &answer)
	if got := fmt.Sprint(answer.Result.Value); got != want || answer.ExceptionDetails != nil {
		b.t.Errorf("%s\n gives %s %s\n want  %s", script, got, answer.ExceptionDetails, want)
	}
}

// quiet checks that nothing went wrong, and that nothing was fetched but these addresses.
func (b *browser) quiet(allowed ...string) {
	b.t.Helper()
	b.expect("true", "true") // earlier events come before its answer
	fetched := 0
	for _, event := range b.events {
		switch event.Method {
		case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening":
			b.t.Errorf("%s: %s", event.Method, event.Params)
		case "Network.requestWillBeSent":
			var sent struct{ Request struct{ URL string } }
			check(b.t, json.Unmarshal(event.Params, &sent))
			if address := sent.Request.URL; slices.Contains(allowed, address) {
				fetched++
			} else if address != "data:," {
				b.t.Errorf("the page asked for %s", address)
			}
		}
	}
	if fetched != len(allowed) {
		b.t.Errorf("saw %d requests for the pages themselves", fetched)
	}
}
