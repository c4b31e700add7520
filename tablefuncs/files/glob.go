package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

const (
	mostAlternatives = 100_000
	listingsAtOnce   = 32
)

var errTooManyAlternatives = fault.BadArguments.Errorf("the braces of a path may stand for at most %d paths", mostAlternatives)

// expandBraces returns the paths that {a,b} and {01..12} stand for.
func expandBraces(pattern string) ([]string, error) {
	paths := []string{""}
	for {
		before, rest, opened := strings.Cut(pattern, "{")
		inside, after, closed := strings.Cut(rest, "}")
		choices := []string{""}
		if !opened || !closed {
			before, after = pattern, ""
		} else {
			choices = alternatives(inside)
		}
		if choices == nil || len(paths)*len(choices) > mostAlternatives {
			return nil, errTooManyAlternatives
		}
		var longer []string
		for _, path := range paths {
			for _, choice := range choices {
				longer = append(longer, path+before+choice)
			}
		}
		if paths, pattern = longer, after; pattern == "" {
			return paths, nil
		}
	}
}

// alternatives returns nil for a range that is too long.
func alternatives(inside string) (choices []string) {
	first, last, _ := strings.Cut(inside, "..")
	low, notLow := strconv.ParseUint(first, 10, 63)
	high, notHigh := strconv.ParseUint(last, 10, 63)
	if notLow != nil || notHigh != nil {
		return strings.Split(inside, ",")
	}
	width := 0
	for _, end := range []string{first, last} {
		if len(end) > 1 && end[0] == '0' {
			width = max(width, len(end))
		}
	}
	low, high = min(low, high), max(low, high)
	for n := low; n <= high && high-low < mostAlternatives; n++ {
		choices = append(choices, fmt.Sprintf("%0*d", width, n))
	}
	return choices
}

var wildcards = strings.NewReplacer(`\*\*/`, `(?:.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`)

// bookkeeping starts the names that writers leave beside data, and that no wildcard matches.
var bookkeeping = []string{".", "_SUCCESS", "_temporary", "_delta_log", "_metadata", "_common_metadata", "_started_", "_committed_", "_spark_metadata"}

func isBookkeeping(relative, pattern string) bool {
	return slices.ContainsFunc(bookkeeping, func(prefix string) bool {
		return strings.Contains("/"+relative, "/"+prefix) && !strings.Contains("/"+pattern, "/"+prefix)
	})
}

// match returns the files that a pattern without braces names.
func match(ctx context.Context, store storage.Store, pattern string) ([]storage.Object, error) {
	wild := strings.IndexAny(pattern, "*?")
	if wild < 0 {
		object, err := store.Stat(ctx, pattern)
		if err == nil && object.Folder {
			return match(ctx, store, storage.Join(pattern, "*"))
		}
		return []storage.Object{object}, err
	}
	cut := strings.LastIndexByte(pattern[:wild], '/') + 1
	folder, relative := pattern[:cut], pattern[cut:]
	matcher, err := regexp.Compile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(relative)) + "$")
	if err != nil {
		return nil, fault.BadArguments.Errorf("the path is not a usable pattern: %w", err)
	}
	deep := strings.Contains(relative, "/") || strings.Contains(relative, "**")
	objects, err := store.List(ctx, folder, storage.Listing{Deep: deep, Prefix: pattern[cut:wild]})
	return slices.DeleteFunc(objects, func(object storage.Object) bool {
		name := strings.TrimPrefix(object.Path, folder)
		return object.Folder || object.Size == 0 || !matcher.MatchString(name) || isBookkeeping(name, relative)
	}), err
}

// glob returns the files that a path names, each once. Only a path that stands for one file must exist.
func glob(ctx context.Context, l storage.Location) ([]storage.Object, error) {
	store, err := storage.Open(ctx, l)
	if err != nil {
		return nil, err
	}
	if l.Kind == storage.Local {
		if object, err := store.Stat(ctx, l.Path); err == nil && !object.Folder {
			return []storage.Object{object}, nil // whatever characters its name has
		}
	}
	patterns, err := expandBraces(l.Path)
	if err != nil {
		return nil, err
	}
	matches := make([][]storage.Object, len(patterns))
	listers, ctx := errgroup.WithContext(ctx)
	listers.SetLimit(listingsAtOnce)
	for i, pattern := range patterns {
		listers.Go(func() (err error) {
			if matches[i], err = match(ctx, store, pattern); errors.Is(err, fs.ErrNotExist) && len(patterns) > 1 {
				matches[i], err = nil, nil
			}
			return err
		})
	}
	if err := listers.Wait(); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(matches...), func(object storage.Object) bool {
		repeated := seen[object.Path]
		seen[object.Path] = true
		return repeated
	}), nil
}
