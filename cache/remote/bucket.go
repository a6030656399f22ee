package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// A bucket is the s3:// backend.
type bucket struct {
	core         *minio.Core
	name, prefix string
}

func newBucket(location *url.URL, getenv func(string) string) (*bucket, error) {
	if location.User != nil {
		return nil, errors.New("give S3 credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, not in the URL")
	}
	if s3utils.CheckValidBucketName(location.Host) != nil || location.Port() != "" {
		return nil, errors.New("expected s3://BUCKET/PREFIX; name the server with ?endpoint=https://HOST:PORT or AWS_ENDPOINT_URL")
	}
	query := location.Query()
	for key := range query {
		if key != "endpoint" && key != "region" {
			return nil, fmt.Errorf("an s3:// URL takes the parameters endpoint and region, but not %.20q", key)
		}
	}
	endpoint, err := url.Parse(cmp.Or(query.Get("endpoint"), getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the S3 endpoint must be http(s)://HOST or http(s)://HOST:PORT")
	}
	keys, err := bucketCredentials(getenv)
	if err != nil {
		return nil, err
	}
	core, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds:      keys,
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(query.Get("region"), getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION")),
		Transport:  newTransport(),
		MaxRetries: 1, // one attempt: the link does the retrying
	})
	return &bucket{core, location.Host, strings.Trim(location.Path, "/")}, err
}

func (b *bucket) get(ctx context.Context, name string) (io.ReadCloser, error) {
	body, _, _, err := b.core.GetObject(ctx, b.name, path.Join(b.prefix, name), minio.GetObjectOptions{})
	return body, b.classify(err)
}

func (b *bucket) size(ctx context.Context, name string) (int64, error) {
	info, err := b.core.StatObject(ctx, b.name, path.Join(b.prefix, name), minio.StatObjectOptions{})
	return info.Size, b.classify(err)
}

func (b *bucket) put(ctx context.Context, name string, content *io.SectionReader) error {
	_, err := b.core.Client.PutObject(ctx, b.name, path.Join(b.prefix, name), content, content.Size(), minio.PutObjectOptions{
		ContentType: "application/octet-stream",
		// Readers check every byte themselves, and not all servers take chunked signatures.
		DisableContentSha256: true,
	})
	return b.classify(err)
}

func (b *bucket) classify(err error) error {
	switch response := minio.ToErrorResponse(err); {
	case response.Code == "NoSuchBucket":
		return fmt.Errorf("there is no bucket %q: %w", b.name, statusError(http.StatusNotFound))
	case response.StatusCode == http.StatusNotFound:
		return errAbsent
	case response.StatusCode != 0:
		return statusError(response.StatusCode)
	default:
		return withoutURL(err)
	}
}
