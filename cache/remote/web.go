package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
)

// web is the http:// and https:// backend: GET, HEAD and PUT, as for Bazel's cache.
type web struct {
	base          url.URL
	authorization string
	client        *http.Client
}

func newWeb(location *url.URL, getenv func(string) string) (*web, error) {
	if location.Hostname() == "" {
		return nil, errors.New("it names no host: " + urlForms)
	}
	authorization, err := webAuthorization(location, getenv)
	if err != nil {
		return nil, err
	}
	w := &web{*location, authorization, &http.Client{Transport: newTransport(), CheckRedirect: checkRedirect}}
	w.base.User = nil
	return w, nil
}

// checkRedirect is stricter than net/http, which passes credentials on to a
// subdomain or another port, and turns a redirected PUT into a GET.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 5 || next.Method != first.Method || first.URL.Scheme == "https" && next.URL.Scheme != "https" {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer")
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		next.Header.Del("Authorization")
	}
	return nil
}

func (w *web) get(ctx context.Context, name string) (io.ReadCloser, error) {
	response, err := w.send(ctx, http.MethodGet, name, nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (w *web) size(ctx context.Context, name string) (int64, error) {
	response, err := w.send(ctx, http.MethodHead, name, nil)
	if err != nil {
		return 0, err
	}
	return response.ContentLength, response.Body.Close()
}

func (w *web) put(ctx context.Context, name string, content *io.SectionReader) error {
	response, err := w.send(ctx, http.MethodPut, name, content)
	if err != nil {
		return err
	}
	drain(response.Body)
	return response.Body.Close()
}

func (w *web) send(ctx context.Context, method, name string, content *io.SectionReader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, w.base.JoinPath(name).String(), nil)
	if err != nil {
		return nil, err
	}
	if content != nil && content.Size() > 0 {
		body := func() io.ReadCloser { return io.NopCloser(io.NewSectionReader(content, 0, content.Size())) }
		request.Body, request.ContentLength = body(), content.Size()
		request.GetBody = func() (io.ReadCloser, error) { return body(), nil }
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	if w.authorization != "" {
		request.Header.Set("Authorization", w.authorization)
	}
	request.Header.Set("User-Agent", "metewand")
	response, err := w.client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	drain(response.Body)
	if content == nil && (response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone) {
		return nil, errAbsent
	}
	return nil, statusError(response.StatusCode)
}

// drain reads a short body to its end, so that the connection can be used again.
func drain(body io.Reader) { _, _ = io.CopyN(io.Discard, body, 16<<10) }

// withoutURL drops the URL from an error, since a redirect may have put a signature in it.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
