package storage

import (
	"context"
	"crypto/rand"
	"path"
	"strings"
	"time"
)

const (
	stagingPrefix, stagingSuffix = ".floegate-", ".tmp"
	// abandonedAfter is far longer than an export leaves a staged file untouched.
	abandonedAfter = 3 * 24 * time.Hour
)

// stagingName returns a hidden sibling of a path that no other attempt uses.
func stagingName(final string) string {
	return path.Join(path.Dir(final), stagingPrefix+rand.Text()+stagingSuffix)
}

// RemoveAbandoned removes the staged files that killed processes left in a folder, as far as the store allows.
func RemoveAbandoned(ctx context.Context, store Store, folder string) {
	staged, _ := store.List(ctx, folder, Listing{Prefix: stagingPrefix, NoLinks: true})
	for _, file := range staged {
		if !file.Folder && strings.HasSuffix(file.Path, stagingSuffix) && time.Since(file.Modified) > abandonedAfter {
			_ = store.Remove(ctx, file.Path) // it may be another user's, or gone already
		}
	}
}
