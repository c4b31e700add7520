package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
	"floegate/tablefuncs/storage"
)

const (
	maxPartitions = 4096
	// pendingBytes is what all the lanes of a node's export may hold, together.
	pendingBytes = 256 << 20
	finishAtOnce = 8
)

// fileSink writes a file, or a series of them, for each node and partition.
type fileSink struct {
	reports
	// Location's path may hold placeholders.
	Location    storage.Location
	Encoding    encoding
	Mode        storage.WriteMode
	MaxBytes    int64
	Partitioner partitioner
}

func newFileSink(ctx context.Context, q *query.Context, p *parameters, columns []types.Field) (_ *fileSink, err error) {
	s := &fileSink{MaxBytes: p.number("max_file_size", 0)}
	s.Mode.Overwrite, s.Mode.Append = p.flag("overwrite", false), p.flag("append", false)
	if s.Location, err = locate(ctx, p); err != nil {
		return nil, err
	}
	if s.Partitioner, columns, err = newPartitioner(p.text("partition_by"), s.Location.Path, columns); err != nil {
		return nil, err
	}
	if s.Encoding, err = newEncoding(q, p, columns, s.Location.Path); err != nil {
		return nil, err
	}
	return s, s.check(ctx)
}

func (s *fileSink) check(ctx context.Context) error {
	format, _ := s.Encoding.format()
	switch name := s.Location.Path; {
	case name == "" || strings.HasSuffix(name, "/"):
		return fault.BadArguments.Errorf("the path %s must end in a file's name", s.Location)
	case strings.Contains(expand(name, query.Node{}), "${"):
		return fault.BadArguments.Errorf("the only placeholders in a path are ${nodeName} and ${hostName}")
	case !s.Mode.Append:
	case s.Mode.Overwrite || s.MaxBytes > 0:
		return fault.BadArguments.Errorf("append cannot go with overwrite or max_file_size")
	case s.Location.Kind != storage.Local:
		return fault.NotImplemented.Errorf("append works only on local files")
	case !format.Appendable || s.Encoding.Compression == "br" || s.Encoding.Compression == "deflate":
		return fault.BadArguments.Errorf("a file in format %s, or with that compression, cannot be appended to", format.Name)
	}
	return checkLocal(ctx, s.Location)
}

// checkLocal applies the user's grants on the initiator, since workers know no users.
func checkLocal(ctx context.Context, l storage.Location) error {
	if l.Kind != storage.Local {
		return nil
	}
	store, err := storage.Open(ctx, l)
	if err == nil {
		_, err = store.Stat(ctx, l.Path)
	}
	if err != nil && fault.CodeOf(err) == fault.PathAccessDenied {
		return err
	}
	return nil
}

func (s *fileSink) String() string { return s.Location.String() }
func (*fileSink) Repeatable() bool { return true }

func (s *fileSink) Parallel(nodes []query.Node) bool { return differsByNode(s.Location, nodes) }

func differsByNode(l storage.Location, nodes []query.Node) bool {
	return differs(nodes, func(node query.Node) string { return strings.ToLower(path.Clean(expand(l.Path, node))) })
}

func (s *fileSink) Open(ctx context.Context, q *query.Context, report vector.Emit) (source.Writer, error) {
	store, err := storage.Open(ctx, s.Location)
	if err != nil {
		return nil, err
	}
	w := &fileWriter{fileSink: s, ctx: ctx, q: q, store: store, report: report, series: map[string]*series{}}
	// Even with no rows there is a file, so that overwrite leaves nothing of an earlier run.
	if s.Partitioner.Keys == nil {
		if _, err := w.seriesOf(""); err != nil {
			w.Abort()
			return nil, err
		}
	}
	return w, nil
}

type fileWriter struct {
	*fileSink
	ctx    context.Context
	q      *query.Context
	store  storage.Store
	report vector.Emit
	lanes  atomic.Int64

	mu     sync.Mutex
	series map[string]*series // by partition
}

// series is the files of one partition. Without a size limit it has one.
type series struct {
	path string
	// mu is held around each block if there is a size limit.
	mu       sync.Mutex
	files    []*file
	waiting  int
	rowBytes int64
}

type file struct {
	*output
	path     string
	upload   storage.Upload
	finished bool
}

func (w *fileWriter) seriesOf(partition string) (*series, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s := w.series[partition]; s != nil {
		return s, nil
	}
	if len(w.series) == maxPartitions {
		return nil, fault.BadArguments.Errorf("partition_by gives more than %d partitions on one node", maxPartitions)
	}
	s := &series{path: w.Partitioner.path(expand(w.Location.Path, w.q.Node), partition)}
	if kind := w.Location.Kind; kind == storage.Local || kind == storage.HDFS { // object stores stage no files
		storage.RemoveAbandoned(w.ctx, w.store, path.Dir(s.path))
	}
	if err := w.nextFile(s); err != nil {
		return nil, err
	}
	w.series[partition] = s
	return s, nil
}

func (w *fileWriter) nextFile(s *series) (err error) {
	f, e := &file{path: s.path}, w.Encoding
	if w.MaxBytes > 0 {
		bare, _ := splitCompression(s.path)
		stem := strings.TrimSuffix(bare, path.Ext(bare))
		f.path = fmt.Sprintf("%s.%05d%s", stem, len(s.files)+1, s.path[len(stem):])
	}
	existing, err := checkName(w.ctx, w.store, w.Location.At(f.path), w.Mode)
	if err != nil {
		return err
	}
	mode := w.Mode
	if format, _ := e.format(); mode.Append {
		e.Header, mode.WholeLines = e.Header && existing.Size == 0, format.IsText() && (e.Compression == "" || e.Compression == "none")
	}
	if f.upload, err = w.store.Create(w.ctx, f.path, mode); err != nil {
		return err
	}
	if f.output, err = newOutput(w.q, &e, namedWriter{f.upload, w.Location.At(f.path)}); err != nil {
		f.upload.Abort()
		return err
	}
	s.files, s.waiting = append(s.files, f), 0
	return nil
}

// checkName refuses a name that is taken now, so that the export need not run to find that out.
func checkName(ctx context.Context, store storage.Store, l storage.Location, mode storage.WriteMode) (storage.Object, error) {
	existing, err := store.Stat(ctx, l.Path)
	switch {
	case err != nil && (errors.Is(err, fs.ErrNotExist) || l.Kind != storage.Local): // a key that may only write cannot look
		return existing, nil
	case err != nil:
		return existing, err
	case existing.Folder:
		return existing, fault.FileAlreadyExists.Errorf("%s is a folder", l)
	case !mode.Overwrite && !mode.Append:
		return existing, fault.FileAlreadyExists.Errorf("%s already exists, and neither overwrite nor append is set", l)
	}
	return existing, nil
}

type namedWriter struct {
	storage.Upload
	location storage.Location
}

func (w namedWriter) Write(data []byte) (int, error) {
	n, err := w.Upload.Write(data)
	if staged, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.CannotWriteToFileDescriptor.Errorf("cannot write %s: %w", w.location, staged.Err)
	}
	return n, err
}

func (w *fileWriter) Lane() (vector.Emit, error) {
	w.lanes.Add(1)
	return w.Partitioner.split(w.q, w.add), nil
}

func (w *fileWriter) add(partition string, block vector.Block) error {
	s, err := w.seriesOf(partition)
	if err == nil {
		block, err = conform(w.q, block, w.Encoding.Columns)
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	most := min(pendingBytes/int(w.lanes.Load())/len(w.series), formats.MaxPieceBytes)
	w.mu.Unlock()
	if w.MaxBytes > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		return w.addWithin(s, block, most)
	}
	_, err = s.files[0].add(block, most)
	return err
}

// addWithin fills each file in steps that the rows so far say will take half of the room that is left.
func (w *fileWriter) addWithin(s *series, block vector.Block, most int) (err error) {
	const footerPerColumn = 300
	limit := w.MaxBytes
	if format, _ := w.Encoding.format(); !format.IsText() {
		limit = max(limit-footerPerColumn*int64(len(block.Columns)+2), limit/2)
	}
	for from := 0; from < block.Rows; {
		f := s.files[len(s.files)-1]
		used := f.bytes.Load() + int64(s.waiting)
		rows := int((limit - used) / max(2*s.rowBytes, 1))
		if rows < 1 && f.rows.Load() > 0 {
			if err := f.finish(w.ctx); err != nil {
				return err
			}
			if err := w.nextFile(s); err != nil {
				return err
			}
			continue
		}
		rows = max(min(rows, block.Rows-from, 4*int(f.rows.Load())), 1)
		if s.waiting, err = f.add(block.Slice(nil, from, from+rows), most); err != nil {
			return err
		}
		if f.compressor != nil && s.waiting == 0 {
			err = f.compressor.Flush() // or its bytes would not count
		}
		from += rows
		s.rowBytes = max((f.bytes.Load()+int64(s.waiting)-used)/int64(rows)+1, s.rowBytes*3/4)
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *file) finish(ctx context.Context) error {
	if f.finished {
		return nil
	}
	if err := f.close(); err != nil {
		return err
	}
	f.finished = true
	return f.upload.Finish(ctx)
}

func (w *fileWriter) files() (all []*file) {
	for _, partition := range slices.Sorted(maps.Keys(w.series)) {
		all = append(all, w.series[partition].files...)
	}
	return all
}

func (w *fileWriter) Finish(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(finishAtOnce)
	for _, f := range w.files() {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			return f.finish(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, f := range w.files() {
		if err := w.report(reportRow(w.q, w.Location.At(f.path).String(), f.rows.Load(), f.bytes.Load())); err != nil {
			return err
		}
	}
	return nil
}

func (w *fileWriter) Commit(ctx context.Context) error {
	for _, f := range w.files() {
		if err := f.upload.Commit(ctx); err != nil {
			return err
		}
		w.q.Progress.NotePublished(w.Location.At(f.path).String())
	}
	return nil
}

func (w *fileWriter) Abort() {
	for _, f := range w.files() {
		f.upload.Abort()
	}
}
