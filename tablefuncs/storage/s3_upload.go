package storage

import (
	"bytes"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

const (
	// An upload has at most 10,000 parts, so they grow by this much with each thousand, to allow 440 GB.
	partSize    = 8 << 20
	partsAtOnce = 4
	// heldSize is the most that waits in memory for Commit, to go in one request.
	heldSize     = 1 << 20
	abortTimeout = 10 * time.Second
)

// s3Upload stages an object as a multipart upload, which is invisible until it is completed.
type s3Upload struct {
	ctx     context.Context
	store   *s3Store
	path    string
	ifNone  *string
	pending []byte
	id      *string
	parts   []*s3types.CompletedPart
	senders *errgroup.Group
	// sending ends when a part fails.
	sending context.Context
	cancel  context.CancelFunc
}

func (s *s3Store) Create(ctx context.Context, path string, mode WriteMode) (Upload, error) {
	u := &s3Upload{ctx: ctx, store: s, path: path}
	if !mode.Overwrite {
		u.ifNone = new("*")
	}
	ctx, u.cancel = context.WithCancel(ctx)
	u.senders, u.sending = errgroup.WithContext(ctx)
	u.senders.SetLimit(partsAtOnce)
	return u, nil
}

func (u *s3Upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		room := partSize*(1+len(u.parts)/1000) - len(u.pending)
		taken := min(room, len(rest))
		if u.pending, rest = append(u.pending, rest[:taken]...), rest[taken:]; taken == room {
			if err := u.sendPart(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (u *s3Upload) sendPart() error {
	bucket := &u.store.location.Bucket
	if u.id == nil {
		// A cancel must not lose the reply, since only its id can abort the upload.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), time.Minute)
		defer cancel()
		reply, err := callS3(u.store, u.path, func(c *s3.Client) (*s3.CreateMultipartUploadOutput, error) {
			return c.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: bucket, Key: &u.path})
		})
		if err != nil {
			return err
		}
		u.id = reply.UploadId
	}
	part, data := &s3types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}, u.pending
	u.parts, u.pending = append(u.parts, part), nil
	u.senders.Go(func() error {
		reply, err := callS3(u.store, u.path, func(c *s3.Client) (*s3.UploadPartOutput, error) {
			return c.UploadPart(u.sending, &s3.UploadPartInput{Bucket: bucket, Key: &u.path, UploadId: u.id, PartNumber: part.PartNumber, Body: bytes.NewReader(data)})
		})
		if err == nil {
			part.ETag = reply.ETag
		}
		return err
	})
	return context.Cause(u.sending)
}

func (u *s3Upload) Finish(context.Context) error {
	if len(u.pending) > heldSize || u.id != nil && len(u.pending) > 0 {
		if err := u.sendPart(); err != nil {
			return err
		}
	}
	return u.senders.Wait()
}

func (u *s3Upload) Commit(ctx context.Context) (err error) {
	bucket := &u.store.location.Bucket
	if u.id == nil {
		_, err = callS3(u.store, u.path, func(c *s3.Client) (*s3.PutObjectOutput, error) {
			return c.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: &u.path, IfNoneMatch: u.ifNone, Body: bytes.NewReader(u.pending)})
		})
		return err
	}
	var whole s3types.CompletedMultipartUpload
	for _, part := range u.parts {
		whole.Parts = append(whole.Parts, *part)
	}
	_, err = callS3(u.store, u.path, func(c *s3.Client) (*s3.CompleteMultipartUploadOutput, error) {
		return c.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{Bucket: bucket, Key: &u.path, UploadId: u.id, IfNoneMatch: u.ifNone, MultipartUpload: &whole})
	})
	if err == nil {
		u.id = nil
	}
	return err
}

func (u *s3Upload) Abort() {
	u.cancel()
	_ = u.senders.Wait()
	if u.id == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortTimeout)
	defer cancel()
	_, _ = u.store.client.Load().AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &u.store.location.Bucket, Key: &u.path, UploadId: u.id})
	u.id = nil
}
