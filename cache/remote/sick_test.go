package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"metewand/cache/cas"
	"metewand/fixtures/servers"
	"metewand/graph"
)

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func mute(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func ignore(graph.Key, []Item) error { return nil }

func recipes(count int) (keys []graph.Key) {
	for i := range count {
		keys = append(keys, graph.Key{}.With(fmt.Sprint(i)))
	}
	return keys
}

func TestASickServerCostsOneWarning(t *testing.T) {
	answer := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.Header.Get("Authorization"), status) }
	}
	for name, handler := range map[string]http.HandlerFunc{
		"403": answer(403), "429": answer(429), "503": answer(503), "mute": mute,
		"hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"drips": func(w http.ResponseWriter, r *http.Request) {
			for ; r.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
				fmt.Fprint(w, "x")
				w.(http.Flusher).Flush()
			}
		},
	} {
		for _, scheme := range []string{"http", "s3"} {
			t.Run(scheme+" "+name, func(t *testing.T) {
				t.Parallel()
				endpoint := serve(t, handler)
				address := strings.Replace(endpoint, "//", "//me:hunter2@", 1)
				if scheme == "s3" {
					address = "s3://bucket?region=test&endpoint=" + endpoint
				}
				var warnings []string
				client := site{t, address, nil}.connect(Options{Patience: 300 * time.Millisecond, Warn: func(text string) { warnings = append(warnings, text) }})
				check(t, client.Fetch(t.Context(), recipes(1000), ignore))
				check(t, client.Publish(t.Context(), nil, newBatch("a", 1)))
				if len(warnings) != 1 || strings.Contains(warnings[0], "hunter2") || strings.Contains(warnings[0], "Basic") || client.readable() {
					t.Errorf("warned %q; given up: %v", warnings, !client.readable())
				}
			})
		}
	}
}

func TestAServerThatDropsWritesCostsOneWarning(t *testing.T) {
	address, _ := servers.Nginx(t)
	origin, err := url.Parse(address)
	check(t, err)
	proxy, store := httputil.NewSingleHostReverseProxy(origin), cas.New(t.TempDir())
	site{t, address, nil}.publish(nil, newBatch("old", 1))
	withFiles := newBatch("files", 1)
	withFiles.Files = []graph.File{storeFile(t, store, noise("small", 40<<10)), storeFile(t, store, noise("large", 80<<10))}
	for name, test := range map[string]struct {
		largestKept int64
		batch       Batch
	}{
		"a new entry": {0, newBatch("new", 1)}, "a longer entry": {0, newBatch("old", 2)},
		"a large file": {60 << 10, withFiles}, "a large pack": {60 << 10, newBatch("pack", 1000)},
	} {
		var warnings []string
		client := site{t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut && r.ContentLength > test.largestKept {
				_, _ = io.Copy(io.Discard, r.Body)
			} else {
				proxy.ServeHTTP(w, r)
			}
		}), nil}.connect(Options{Warn: func(text string) { warnings = append(warnings, text) }})
		check(t, client.Publish(t.Context(), store, test.batch))
		if len(warnings) != 1 || !strings.Contains(warnings[0], "does not keep") || client.Writable() || !client.readable() {
			t.Errorf("%s: warned %q", name, warnings)
		}
	}
}

func TestAnEndlessObjectIsAMiss(t *testing.T) {
	client := site{t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 64<<10))
		}
	}), nil}.connect(Options{})
	check(t, client.Fetch(t.Context(), recipes(1), ignore))
	missing, err := client.FetchFiles(t.Context(), cas.New(t.TempDir()), graph.File{Size: 100})
	if len(missing) != 1 || err != nil || client.traffic().Downloaded > maxEntrySize+100 {
		t.Errorf("missing %v after %+v: %v", missing, client.traffic(), err)
	}
}

func TestAHiccupIsRetriedInSilence(t *testing.T) {
	var requests atomic.Int32
	s := site{t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}), nil}
	if s.count(newBatch("a", 1)) != 0 || requests.Load() != 2 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestAnInterruptionIsNotTheRemotesFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client := site{t, serve(t, func(w http.ResponseWriter, r *http.Request) { cancel(); mute(w, r) }), nil}.connect(Options{})
	if err := client.Fetch(ctx, recipes(1), ignore); !errors.Is(err, context.Canceled) || !client.readable() {
		t.Errorf("got %v", err)
	}
}

func TestCredentialsAreNotRedirected(t *testing.T) {
	seen := make(chan string, 1)
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization") + r.Referer()
		http.NotFound(w, r)
	})
	s := site{t, serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP), map[string]string{TokenVariable: "secret"}}
	s.count(newBatch("a", 1))
	if leaked := <-seen; leaked != "" {
		t.Errorf("the other server saw %q", leaked)
	}
}

func TestWebCredentials(t *testing.T) {
	address, _ := servers.Nginx(t)
	home := t.TempDir()
	netrc := fmt.Sprintf("# machine 127.0.0.1\nmachine other login a password b\nmacdef init\nlogin c\n\nmachine 127.0.0.1\n login %s password %q\ndefault login d password e\n",
		servers.User, servers.Password)
	check(t, os.WriteFile(filepath.Join(home, ".netrc"), []byte(netrc), 0o600))
	for i, s := range []site{
		{t, address + "/bearer", map[string]string{TokenVariable: servers.Token}},
		{t, address + "/basic", map[string]string{UserVariable: servers.User, PasswordVariable: servers.Password}},
		{t, address + "/basic/", map[string]string{"HOME": home}},
		{t, strings.Replace(address, "//", "//"+servers.User+":"+servers.Password+"@", 1) + "/basic", nil},
	} {
		batch := newBatch(fmt.Sprint(i), 1)
		if s.publish(nil, batch); s.count(batch) != 1 {
			t.Errorf("way %d does not work", i)
		}
	}

	var warnings []string
	reader := site{t, address + "/readonly", nil}.connect(Options{Warn: func(text string) { warnings = append(warnings, text) }})
	for range maxFailures {
		check(t, reader.Publish(t.Context(), nil, newBatch("a", 1)))
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "403") || reader.Writable() || !reader.readable() || !reader.Failed() {
		t.Errorf("refused writes should stop writing only; warned %q", warnings)
	}
}

func TestBucketCredentialsComeFromAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "credentials")
	check(t, os.WriteFile(path, []byte("[lab]\naws_access_key_id = id\naws_secret_access_key = a#b\n"), 0o600))
	env := map[string]string{"AWS_SHARED_CREDENTIALS_FILE": path, "AWS_PROFILE": "lab"}
	keys, err := bucketCredentials(func(name string) string { return env[name] })
	check(t, err)
	if value, err := keys.GetWithContext(nil); err != nil || value.AccessKeyID != "id" || value.SecretAccessKey != "a#b" {
		t.Errorf("got %+v, %v", value, err)
	}
}

func TestBadAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"/shared/cache":               "file:///FOLDER",
		"file://cache":                "three slashes",
		"http://me:hunter2%@host":     "percent-encoded",
		"http://me:hunter2@":          "no host",
		"https://host/?token=hunter2": `follow a "?"`,
		"s3://me:hunter2@bucket":      "AWS_ACCESS_KEY_ID",
		"s3://bucket?secret=hunter2":  "endpoint and region",
		"s3://bucket?endpoint=host:1": "http(s)://HOST",
	} {
		_, err := Open(address, Options{Getenv: func(string) string { return "" }})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestAnswersThatComeTogetherEarnOnce(t *testing.T) {
	p, now := &patience{limit: time.Hour}, time.Now()
	for range maxRequests {
		p.answered(now)
	}
	if p.answered(now.Add(time.Minute)); p.balance != 2*answerCredit {
		t.Errorf("two round trips earned %v", p.balance)
	}
}

// BenchmarkFetch gets 10,000 items from nginx through 50 ms of added latency.
func BenchmarkFetch(b *testing.B) {
	address, _ := servers.Nginx(b)
	origin, err := url.Parse(address)
	check(b, err)
	proxy := httputil.NewSingleHostReverseProxy(origin)
	proxy.Transport = newTransport()
	far := site{b, serve(b, func(w http.ResponseWriter, r *http.Request) { time.Sleep(50 * time.Millisecond); proxy.ServeHTTP(w, r) }), nil}
	for _, count := range []int{50, 10000} {
		var batches []Batch
		for i := range count {
			batches = append(batches, newBatch(fmt.Sprint(i), 10000/count))
		}
		site{b, address, nil}.publish(nil, batches...)
		b.Run(fmt.Sprint(count, " recipes"), func(b *testing.B) {
			for b.Loop() {
				check(b, far.connect(Options{}).Fetch(b.Context(), recipes(count), ignore))
			}
		})
	}
}
