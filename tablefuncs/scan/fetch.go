package scan

import (
	"cmp"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/exec/memory"
	"floegate/exec/vector"
	"floegate/tablefuncs/parquet"
)

// fetcher holds the ranges of a file that were fetched ahead of the decoder. Any other range is read on demand.
type fetcher struct {
	file    *parquetFile
	account *memory.Account
	// remote is false where reading ahead gains nothing.
	remote bool

	mu     sync.RWMutex
	ranges []fetched
}

type fetched struct {
	parquet.Extent
	data []byte
}

const (
	// widestGap is how many unwanted bytes cost less than another request.
	widestGap = 256 << 10
	// requestSize is the most that one request asks for, since one connection is slower than several.
	requestSize      = 8 << 20
	requestsForGroup = 16
)

// merged returns extents in order, with those that nearly touch made one.
func merged(extents []parquet.Extent) (runs []parquet.Extent) {
	slices.SortFunc(extents, func(a, b parquet.Extent) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, extent := range extents {
		if last := len(runs) - 1; last >= 0 && extent.Offset-runs[last].End() <= widestGap {
			runs[last].Size = max(runs[last].End(), extent.End()) - runs[last].Offset
		} else {
			runs = append(runs, extent)
		}
	}
	return runs
}

// fetch returns when all the extents are in memory.
func (f *fetcher) fetch(extents []parquet.Extent) error {
	if !f.remote {
		return nil
	}
	extents = slices.DeleteFunc(extents, func(extent parquet.Extent) bool { return extent.Size == 0 || f.find(extent) != nil })
	var requests errgroup.Group
	requests.SetLimit(requestsForGroup)
	var ranges []fetched
	for _, extent := range merged(extents) {
		if f.account.CheckRoom(2*extent.Size) != nil {
			continue // slower, but within the query's memory
		}
		data := memory.Take(int(extent.Size))
		f.account.Charge(len(data))
		ranges = append(ranges, fetched{extent, data})
		for at := 0; at < len(data); at += requestSize {
			requests.Go(func() (err error) {
				defer fault.Recover(&err)
				return f.file.readAt(data[at:min(at+requestSize, len(data))], extent.Offset+int64(at))
			})
		}
	}
	if err := requests.Wait(); err != nil {
		f.free(ranges)
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ranges = append(f.ranges, ranges...)
	return nil
}

func (f *fetcher) find(extent parquet.Extent) []byte {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, r := range f.ranges {
		if r.Offset <= extent.Offset && extent.End() <= r.End() {
			return r.data[extent.Offset-r.Offset:][:extent.Size]
		}
	}
	return nil
}

// Bytes implements parquet.Source. What is asked for without an arena may be kept, so it gets a copy.
func (f *fetcher) Bytes(a *vector.Arena, extent parquet.Extent) ([]byte, error) {
	data := f.find(extent)
	switch {
	case data == nil:
		return f.file.Bytes(a, extent)
	case a == nil:
		return slices.Clone(data), nil
	}
	return data, nil
}

func (f *fetcher) free(ranges []fetched) {
	for _, r := range ranges {
		f.account.Charge(-len(r.data))
		memory.Recycle(r.data)
	}
}

func (f *fetcher) close() {
	f.free(f.ranges)
	f.ranges = nil
}
