package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// A backend holds objects under names such as "ac/<key>" and "cas/<digest>". An
// object appears whole or not at all, and an absent one gives errAbsent.
type backend interface {
	get(ctx context.Context, name string) (io.ReadCloser, error)
	// size is negative where the backend does not say.
	size(ctx context.Context, name string) (int64, error)
	put(ctx context.Context, name string, content *io.SectionReader) error
}

// A swapper is a backend that can say which objects a write displaced, so that
// writers who race lose nothing.
type swapper interface {
	swap(name string, content []byte) (displaced [][]byte, err error)
}

var errAbsent = errors.New("no such object")

// A statusError is a server's refusal. It holds none of the server's own text,
// which could echo a credential.
type statusError int

func (s statusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("it answered %d %s", int(s), http.StatusText(int(s))))
	if s == http.StatusUnauthorized || s == http.StatusForbidden {
		text += " (check the credentials)"
	}
	return text
}

func (s statusError) transient() bool {
	return s == http.StatusRequestTimeout || s == http.StatusTooManyRequests || s >= 500
}

const urlForms = "expected file:///FOLDER, http(s)://HOST/PATH or s3://BUCKET/PREFIX"

// newBackend also returns the address without its credentials. No error repeats
// the address, for the same reason.
func newBackend(address string, getenv func(string) string) (backend, string, error) {
	location, err := url.Parse(address)
	if err != nil {
		return nil, "", errors.New("it is not a URL: " + urlForms + ", with special characters percent-encoded")
	}
	if location.Fragment != "" || location.RawQuery != "" && location.Scheme != "s3" {
		return nil, "", errors.New(`nothing may follow a "?" or "#": in a name, write them as %3F and %23`)
	}
	var store backend
	switch location.Scheme {
	case "file":
		store, err = newFolder(location)
	case "http", "https":
		store, err = newWeb(location, getenv)
	case "s3":
		store, err = newBucket(location, getenv)
	default:
		err = errors.New(urlForms)
	}
	shown := url.URL{Scheme: location.Scheme, Host: location.Host, Path: location.Path}
	return store, shown.String(), err
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: maxRequests,
		DisableCompression:  true, // objects are compressed already, and gzip has no bound
	}
}
