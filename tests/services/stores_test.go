//go:build services

package services

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"

	"floegate/tablefuncs/storage"
	"floegate/tests/harness"
)

// TestStores holds each real store to the contract of storage.Store.
func TestStores(t *testing.T) {
	for name, start := range map[string]func(*testing.T) (storage.Location, error){
		"Azure": func(t *testing.T) (storage.Location, error) {
			l, err := storage.Parse(storage.Azure, harness.StartAzurite(t).URL)
			l.Bucket, l.Path, l.Credentials = "lake", "t", storage.Credentials{Key: harness.AzureAccount, Secret: harness.AzureKey}
			return l, err
		},
		"HDFS": func(t *testing.T) (storage.Location, error) {
			return storage.Parse(storage.HDFS, harness.StartHDFS(t)+"/t")
		},
		"S3": func(t *testing.T) (storage.Location, error) {
			l, err := storage.Parse(storage.S3, harness.StartSeaweedFS(t).Endpoint+"/lake/t")
			l.Credentials = storage.Credentials{Key: harness.S3Key, Secret: harness.S3Secret}
			return l, err
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder, err := start(t)
			harness.Check(t, err)
			store, err := storage.Open(t.Context(), folder)
			harness.Check(t, err)
			checkStore(t, store, folder.Path)
		})
	}
}

func checkStore(t *testing.T, store storage.Store, folder string) {
	ctx, large, odd := t.Context(), make([]byte, 20<<20), folder+"/p=a b%25+é/x"
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	harness.Check(t, storage.WriteAll(ctx, store, folder+"/large", storage.WriteMode{}, large))
	harness.Check(t, storage.WriteAll(ctx, store, odd, storage.WriteMode{}, nil))
	if err := storage.WriteAll(ctx, store, odd, storage.WriteMode{}, []byte("other")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("writing over an object: %v", err)
	}
	aborted, err := store.Create(ctx, folder+"/aborted", storage.WriteMode{})
	harness.Check(t, err)
	_, _ = aborted.Write([]byte("staged"))
	harness.Check(t, aborted.Finish(ctx))
	aborted.Abort()
	for listing, want := range map[storage.Listing][]string{
		{}: {folder + "/large", folder + "/p=a b%25+é"}, {Deep: true}: {folder + "/large", odd}, {Prefix: "l"}: {folder + "/large"},
	} {
		objects, err := store.List(ctx, folder, listing)
		if err != nil || !slices.EqualFunc(objects, want, func(o storage.Object, path string) bool { return o.Path == path }) {
			t.Errorf("%+v gave %v, %v", listing, objects, err)
		}
	}
	whole, object, err := storage.ReadAll(ctx, store, folder+"/large")
	harness.Check(t, err)
	file, err := store.Open(ctx, object)
	harness.Check(t, err)
	defer file.Close()
	end := make([]byte, 1000)
	if err := file.ReadAt(ctx, end, int64(len(large)-len(end))); err != nil || !bytes.HasSuffix(large, end) || !bytes.Equal(whole, large) {
		t.Errorf("the object came back changed: %v", err)
	}
	harness.Check(t, storage.WriteAll(ctx, store, object.Path, storage.WriteMode{Overwrite: true}, large[1:]))
	if err := file.ReadAt(ctx, end, 0); err == nil {
		t.Error("a replaced object was read as the old one")
	}
	harness.Check(t, store.Remove(ctx, object.Path))
	if _, err := store.Stat(ctx, object.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a removed object: %v", err)
	}
}
