package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"floegate/exec/fault"
)

func init() { connectors[S3] = connectS3 }

type s3Store struct {
	location Location
	client   atomic.Pointer[s3.Client]
}

func connectS3(ctx context.Context, access *Access, l Location) (Store, error) {
	provider, region, err := access.awsProvider(ctx, l.Credentials, l.Region)
	if err != nil {
		return nil, err
	}
	options := s3.Options{
		Region: region, Credentials: provider, HTTPClient: withoutRedirects(access.Client()), Retryer: newRetryer(),
		UsePathStyle: !l.VirtualHost || strings.Contains(l.Bucket, "."),
		// Many stores other than Amazon's refuse the newer checksums.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	}
	if l.Endpoint != "" {
		options.BaseEndpoint, options.UsePathStyle = &l.Endpoint, !l.VirtualHost
	}
	for name, values := range l.Credentials.header() {
		options.APIOptions = append(options.APIOptions, smithyhttp.SetHeaderValue(name, strings.Join(values, ", ")))
	}
	s := &s3Store{location: l}
	s.client.Store(s3.New(options))
	return s, nil
}

// withoutRedirects keeps a session token from following a redirect to another host.
func withoutRedirects(client *http.Client) *http.Client {
	return &http.Client{Transport: client.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = attempts, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(failures int, _ error) (time.Duration, error) { return backoff(failures), nil })
		refused := retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if fault.CodeOf(err) == fault.UnacceptableURL {
				return aws.FalseTernary
			}
			return aws.UnknownTernary
		})
		throttled := retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}}
		o.Retryables = append([]retry.IsErrorRetryable{refused, throttled}, o.Retryables...)
	})
}

// callS3 makes a request, and again in the bucket's own region if the reply names another.
func callS3[Out any](s *s3Store, path string, request func(*s3.Client) (*Out, error)) (*Out, error) {
	client := s.client.Load()
	out, err := request(client)
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response.Response != nil {
		if region, options := reply.Response.Header.Get("X-Amz-Bucket-Region"), client.Options(); region != "" && region != options.Region {
			if options.Region = region; s.location.Region != "" && strings.HasSuffix(s.location.Endpoint, ".amazonaws.com") {
				options.BaseEndpoint = nil
			}
			client = s3.New(options)
			s.client.Store(client)
			out, err = request(client)
		}
	}
	return out, s.failure(path, err)
}

// failure keeps a reply's status and code but not its text, which may repeat the request's key or token.
func (s *s3Store) failure(path string, err error) error {
	if err == nil {
		return nil
	}
	name := s.location.At(path).String()
	if coded, ok := errors.AsType[*fault.Error](err); ok {
		return coded
	}
	if fault.CodeOf(err) != fault.StdException {
		return err
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return fault.S3Error.Errorf("%s: %s", name, request.Err.Error())
	}
	reply, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if !answered || reply.Response.Response == nil {
		return fault.S3Error.Errorf("%s: %s", name, err.Error())
	}
	code := ""
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	switch status := reply.HTTPStatusCode(); {
	case status == http.StatusNotFound && code != "NoSuchBucket":
		return missing(name)
	case status == http.StatusPreconditionFailed:
		return taken(name)
	case status == http.StatusRequestedRangeNotSatisfiable:
		return changed(name)
	case status == http.StatusForbidden:
		return fault.S3Error.Errorf("%s: access denied (%s); check the keys and their permissions", name, code)
	default:
		return fault.S3Error.Errorf("%s: S3 answered %s", name, fmt.Sprint(status, " ", code))
	}
}

func s3Object(path string, size *int64, modified *time.Time, tag *string) Object {
	return Object{Path: path, Size: aws.ToInt64(size), Modified: aws.ToTime(modified), Version: strings.Trim(aws.ToString(tag), `"`)}
}

func (s *s3Store) Stat(ctx context.Context, path string) (Object, error) {
	if path == "" {
		return Object{Folder: true}, nil
	}
	reply, err := callS3(s, path, func(c *s3.Client) (*s3.HeadObjectOutput, error) {
		return c.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.location.Bucket, Key: &path})
	})
	if err != nil {
		return Object{}, err
	}
	return s3Object(path, reply.ContentLength, reply.LastModified, reply.ETag), nil
}

func (s *s3Store) List(ctx context.Context, folder string, options Listing) (objects []Object, _ error) {
	input := &s3.ListObjectsV2Input{Bucket: &s.location.Bucket, Prefix: new(Join(folder, options.Prefix))}
	if options.After != "" {
		input.StartAfter = new(Join(folder, options.After))
	}
	if !options.Deep {
		input.Delimiter = new("/")
	}
	for {
		page, err := callS3(s, folder, func(c *s3.Client) (*s3.ListObjectsV2Output, error) { return c.ListObjectsV2(ctx, input) })
		if err != nil {
			return nil, err
		}
		for _, prefix := range page.CommonPrefixes {
			objects = append(objects, Object{Path: strings.TrimSuffix(aws.ToString(prefix.Prefix), "/"), Folder: true})
		}
		for _, item := range page.Contents {
			if key := aws.ToString(item.Key); !strings.HasSuffix(key, "/") { // which only marks a folder
				objects = append(objects, s3Object(key, item.Size, item.LastModified, item.ETag))
			}
		}
		if !aws.ToBool(page.IsTruncated) {
			slices.SortFunc(objects, byPath)
			return objects, nil
		}
		if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(input.ContinuationToken) {
			return nil, fault.S3Error.Errorf("%s: the listing is cut short, with no way to go on", s.location.At(folder))
		}
		input.ContinuationToken = page.NextContinuationToken
	}
}

func (s *s3Store) download(ctx context.Context, path string, offset, end int64) (io.ReadCloser, Object, error) {
	input := &s3.GetObjectInput{Bucket: &s.location.Bucket, Key: &path}
	if header := rangeHeader(offset, end); header != "" {
		input.Range = &header
	}
	reply, err := callS3(s, path, func(c *s3.Client) (*s3.GetObjectOutput, error) { return c.GetObject(ctx, input) })
	if err != nil {
		return nil, Object{}, err
	}
	object := s3Object(path, cmp.Or(reply.ContentLength, new(int64(-1))), reply.LastModified, reply.ETag)
	if reply.ContentRange != nil {
		object.Size = wholeSize(*reply.ContentRange)
	} else if offset > 0 {
		_ = reply.Body.Close()
		return nil, object, fault.S3Error.Errorf("%s: the store ignores requests for a range", s.location.At(path))
	}
	return reply.Body, object, nil
}

func (s *s3Store) Get(ctx context.Context, path string) (io.ReadCloser, Object, error) {
	return getWhole(ctx, s.download, path, s.location.At(path).String())
}

func (s *s3Store) Open(_ context.Context, object Object) (File, error) {
	return &httpFile{download: s.download, name: s.location.At(object.Path).String(), object: object}, nil
}

func (s *s3Store) Remove(ctx context.Context, path string) error {
	_, err := callS3(s, path, func(c *s3.Client) (*s3.DeleteObjectOutput, error) {
		return c.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.location.Bucket, Key: &path})
	})
	return err
}
