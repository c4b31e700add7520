package scan

import (
	"errors"
	"io"
	"slices"
	"sync"

	"floegate/exec/fault"
	"floegate/exec/vector"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
)

// stream is a file that is read from start to end. Workers take turns to cut a part off it, and decode in parallel.
type stream struct {
	// columns gives each position's column in the decoded blocks, or -1.
	columns []int
	deleted bitmap

	mu      sync.Mutex
	content io.Closer
	parts   Parts
	ended   bool
}

func (t *task) openStream() (err error) {
	s := t.scanner
	opened := &stream{columns: make([]int, len(s.Columns))}
	var fields []*schema.Field
	for position, needed := range s.needs(t.unproven()) {
		if opened.columns[position] = -1; needed && t.constants[position] == nil && s.field(position) != nil {
			field := t.fileField(position)
			if opened.columns[position] = slices.Index(fields, field); opened.columns[position] < 0 { // a tuple may be wanted twice
				opened.columns[position], fields = len(fields), append(fields, field)
			}
		}
	}
	if !t.Deletes.empty() {
		if opened.deleted, err = t.findDeleted(0, int(t.Rows), func(keys []*schema.Field, emit vector.Emit) error {
			return s.ReadAll(s.ctx, s.q, t.File, keys, emit)
		}); err != nil {
			return err
		}
	}
	content := io.NopCloser(s.Input)
	if s.Input == nil {
		if content, err = storage.Stream(s.ctx, s.locate(t.Place), t.Object); err != nil {
			return err
		}
	}
	opened.content = content
	if opened.parts, err = s.Format.Open(s.q, t.Path, countingReader{content, s}, fields); err != nil {
		_ = content.Close()
		return err
	}
	t.stream = opened
	return nil
}

type countingReader struct {
	io.Reader
	scanner *scanner
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.scanner.q.Progress.ReadBytes.Add(int64(n))
	return n, err
}

// nextPart is Next, but notices a file that ends cleanly before the rows that its table records.
func nextPart(parts Parts, recorded int64) (Part, error) {
	part, err := parts.Next()
	if errors.Is(err, io.EOF) && 0 <= part.FirstRow && part.FirstRow < recorded {
		err = fault.IncorrectData.Errorf("the file is cut short, with %d of its %d rows", part.FirstRow, recorded)
	}
	return part, err
}

func (s *stream) next(recordedRows int64) (Part, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return Part{}, io.EOF
	}
	part, err := nextPart(s.parts, recordedRows)
	s.ended = err != nil
	return part, err
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	s.parts.Close()
	_ = s.content.Close()
}

func (w *worker) readParts(t *task) error {
	for t.stream != nil {
		part, err := t.stream.next(t.Rows)
		if err != nil {
			w.mu.Lock()
			t.drained = true
			w.mu.Unlock()
			if errors.Is(err, io.EOF) {
				return nil
			}
			return t.describe(err)
		}
		rows := decodedRows{task: t, firstRow: part.FirstRow, numbered: part.FirstRow >= 0}
		var pushError error
		err = part.Decode(func(block vector.Block) error {
			if t.stream.deleted != nil && part.FirstRow+int64(block.Rows) > t.Rows {
				return errUnrecordedRows
			}
			pushError = block.Split(w.q.BlockRows(), func(block vector.Block) error {
				w.arena.Reset()
				rows.firstRow, rows.Block = rows.firstRow+int64(rows.Rows), block
				return w.push(&rows, t.unproven(), block.Rows, t.stream.deleted.kept(&w.arena, int(rows.firstRow), int(rows.firstRow)+block.Rows))
			})
			return pushError
		})
		if pushError != nil {
			return pushError
		}
		if err != nil {
			return t.describe(err)
		}
	}
	return nil
}

// decodedRows is a block of a stream as a rowSource.
type decodedRows struct {
	vector.Block
	task     *task
	firstRow int64
	numbered bool
}

func (d *decodedRows) read(a *vector.Arena, position int, selection []uint32) (*vector.Vector, error) {
	var v *vector.Vector
	switch column := d.task.stream.columns[position]; {
	case column >= 0:
		v = d.Columns[column]
	case d.task.constants[position] != nil:
		v = vector.NewConstant(a, d.task.constants[position], d.Rows)
	case d.numbered:
		v = rowNumbers(a, d.firstRow, d.Rows, nil)
	default:
		v = vector.NewConstant(a, vector.Default(virtualColumns[rowNumberColumn].Type), d.Rows)
	}
	if selection != nil {
		return v.Take(a, selection), nil
	}
	return v, nil
}
