package download

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"metewand/graph"
)

const content = "the whole of a small dataset"

func serve(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func halfOf(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		_, _ = fmt.Fprint(w, text[:len(text)/2])
	}
}

// get fetches from a server that gives each answer in turn, and then repeats the last.
func get(ctx context.Context, t *testing.T, stall time.Duration, answers ...http.HandlerFunc) (requests int, err error) {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(count.Add(1)), len(answers))-1](w, r)
	}))
	defer server.Close()
	var done int64
	request := Request{URL: server.URL + "/a?token=secret", SHA256: graph.Sum([]byte(content)), Progress: func(n, _ int64) { done = n }}
	path := filepath.Join(t.TempDir(), "a")
	err = fetch(ctx, request, path, patience{tries: 3, pause: time.Millisecond, stall: stall})
	left, _ := os.ReadDir(filepath.Dir(path))
	if got, _ := os.ReadFile(path); err == nil && (string(got) != content || len(left) != 1 || done != int64(len(content))) {
		t.Errorf("got %q among %v, and progress to %d", got, left, done)
	}
	if err != nil && (len(left) > 0 || strings.Contains(err.Error(), "secret")) {
		t.Errorf("%v is left after: %v", left, err)
	}
	return int(count.Load()), err
}

func TestFetchOutlastsFaults(t *testing.T) {
	onlyTheRest := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "bytes=14-" {
			t.Errorf("asked for the range %q", r.Header.Get("Range"))
		}
		serve(content)(w, r)
	}
	for name, answers := range map[string][]http.HandlerFunc{
		"at once":            {serve(content)},
		"busy":               {status(503), status(429), serve(content)},
		"resumed":            {halfOf(content), onlyTheRest},
		"ranges are ignored": {halfOf(content), func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, content) }},
		"range is refused":   {halfOf(content), status(416), serve(content)},
		"changed meanwhile":  {halfOf(strings.ToUpper(content)), serve(content), serve(content)},
		"redirected":         {http.RedirectHandler("/b", http.StatusFound).ServeHTTP, serve(content)},
		"labelled as gzip": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = fmt.Fprint(w, content)
		}},
	} {
		if requests, err := get(t.Context(), t, time.Minute, answers...); err != nil || requests != len(answers) {
			t.Errorf("%s: %d requests, %v", name, requests, err)
		}
	}
}

func TestAWrongHashShowsBoth(t *testing.T) {
	_, err := get(t.Context(), t, time.Minute, serve("other"))
	_, mismatch := errors.AsType[*MismatchError](err)
	for _, text := range []string{content, "other"} {
		if !mismatch || !strings.Contains(err.Error(), graph.Sum([]byte(text)).String()) {
			t.Errorf("the hash of %q is not in: %v", text, err)
		}
	}
}

func TestNetworkFaults(t *testing.T) {
	for _, c := range []struct {
		answer http.HandlerFunc
		stall  time.Duration
		tries  int
		want   string
	}{
		{status(404), time.Minute, 1, "404"},
		{status(500), time.Minute, 3, "500"},
		{halfOf(content), time.Minute, 3, "broke off"},
		{func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 20 * time.Millisecond, 3, "sent nothing"},
	} {
		_, err := get(t.Context(), t, c.stall, c.answer)
		if fault, ok := errors.AsType[*NetworkError](err); !ok || fault.Tries != c.tries || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q in %d tries", err, c.want, c.tries)
		}
	}
}

func TestAnInterruptionLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := get(ctx, t, time.Minute, func(w http.ResponseWriter, r *http.Request) { halfOf(content)(w, r); cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
