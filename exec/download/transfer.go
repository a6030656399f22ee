package download

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	progressInterval = 100 * time.Millisecond
	maxRetryAfter    = 30 * time.Second
)

// A serverFault is a failure of the network or the server, as opposed to the disk.
type serverFault struct {
	error
	final      bool // another try would go the same way
	retryAfter time.Duration
}

// A transfer is a download that may take several tries.
type transfer struct {
	Request
	limits   patience
	client   *http.Client
	file     *os.File
	hash     hash.Hash
	done     int64
	spliced  bool // the bytes came in more than one response
	noResume bool
}

func newTransfer(request Request, file *os.File, limits patience) *transfer {
	// The hash is of the file as it is published, so it must not be unpacked on the way.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, ForceAttemptHTTP2: true}
	return &transfer{Request: request, limits: limits, client: &http.Client{Transport: transport}, file: file, hash: sha256.New()}
}

// try asks for the bytes that are still lacking.
func (t *transfer) try(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(t.limits.stall, func() { cancel(fmt.Errorf("the server sent nothing for %v", t.limits.stall)) })
	defer watchdog.Stop()
	response, err := t.ask(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // What was read is judged by its hash.
	if err := t.accept(response); err != nil {
		return err
	}
	total := response.ContentLength
	if total >= 0 {
		total += t.done
	}
	return t.receive(response.Body, total, watchdog)
}

func (t *transfer) ask(ctx context.Context) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.URL, nil)
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, &serverFault{error: errors.New("it is not an http or https address"), final: true}
	}
	request.Header.Set("User-Agent", "metewand")
	if t.done > 0 && !t.noResume {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.done))
	}
	response, err := t.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return nil, &serverFault{error: failure.Err, final: untrusted}
	}
	return response, err
}

// accept makes the file ready for the body of a response, or refuses it.
func (t *transfer) accept(response *http.Response) error {
	status := response.StatusCode
	switch {
	case status == http.StatusOK:
		t.hash.Reset()
		t.done, t.spliced = 0, false
		return t.file.Truncate(0)
	case status == http.StatusPartialContent && !t.noResume && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.done)):
		t.spliced = true
		return nil
	}
	fault := &serverFault{error: fmt.Errorf("the server answered %d %s", status, http.StatusText(status))}
	switch status {
	case http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		t.noResume = true
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
	default:
		fault.final = status < http.StatusInternalServerError
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		fault.retryAfter = min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	return fault
}

func (t *transfer) receive(body io.Reader, total int64, watchdog *time.Timer) error {
	buffer := make([]byte, 256<<10)
	var reported time.Time
	for {
		watchdog.Reset(t.limits.stall)
		n, readErr := body.Read(buffer)
		if _, err := t.file.WriteAt(buffer[:n], t.done); err != nil {
			return err
		}
		t.hash.Write(buffer[:n])
		t.done += int64(n)
		if t.Progress != nil && (readErr != nil || time.Since(reported) >= progressInterval) {
			t.Progress(t.done, total)
			reported = time.Now()
		}
		if readErr == io.EOF {
			return nil
		} else if readErr != nil {
			return &serverFault{error: fmt.Errorf("the transfer broke off after %d bytes: %w", t.done, readErr)}
		}
	}
}
