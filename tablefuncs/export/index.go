package export

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
	"floegate/tablefuncs/export/bulk"
	"floegate/tablefuncs/storage"
)

const (
	requestTimeout = time.Minute
	// requestsAtOnce is per node. More would only earn 429s.
	requestsAtOnce = 4
	jobLetters     = 12
)

// indexSink sends each row to Elasticsearch or OpenSearch as a document.
type indexSink struct {
	reports
	Index     bulk.Index
	Converter bulk.Converter
	Fields    []types.Field
	// IDColumn is negative if ids are made from Job and each row's place in its split.
	IDColumn int
	Job      string
	// DeadLetters has no kind if a rejected document is an error.
	DeadLetters storage.Location
}

func newIndexSink(ctx context.Context, _ *query.Context, p *parameters, columns []types.Field) (*indexSink, error) {
	if err := p.addCollection(ctx, "url"); err != nil {
		return nil, err
	}
	address, err := url.Parse(p.text("url"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.RawQuery != "" {
		return nil, fault.BadArguments.Errorf("exportdata's url must have the form http://host:9200")
	}
	password, _ := address.User.Password()
	s := &indexSink{Fields: slices.Clone(columns), IDColumn: -1, Job: rand.Text()[:jobLetters], Index: bulk.Index{
		Name: p.text("index"), User: p.textOr("user", address.User.Username()), Password: p.textOr("password", password),
		APIKey: p.text("api_key"), Size: max(int(p.number("bulk_size", bulk.DefaultSize)), 1), Timeout: requestTimeout,
	}}
	address.User = nil
	s.Index.URL = address.String()
	switch converter := p.textOr("converter", "null"); strings.ToLower(converter) {
	case "nested", "1":
		s.Converter.NestedField, s.Converter.NestedNulls = cmp.Or(p.text("nested_field"), "data"), p.flag("nested_nulls", false)
	case "null", "0":
	default:
		p.fail("exportdata's converter must be 'null' or 'nested'")
	}
	renamer, idField := bulk.Converter{DotReplacer: p.text("dot_replacer")}, p.text("id_field")
	for i := range s.Fields {
		name := renamer.Rename(columns[i].Name)
		if slices.ContainsFunc(s.Fields[:i], func(f types.Field) bool { return f.Name == name }) {
			return nil, fault.DuplicateColumn.Errorf("two columns would be the field %s", name)
		}
		if s.Fields[i].Name = name; idField == name || idField == columns[i].Name {
			s.IDColumn = i
		}
	}
	if idField != "" && (s.IDColumn < 0 || columns[s.IDColumn].Type.IsContainer()) {
		p.fail("id_field must name a column of single values, and %s is none", types.Quote(idField))
	}
	if p.has("dead_letter") {
		s.DeadLetters = storage.Location{Kind: storage.Local, Path: p.text("dead_letter")}
	}
	return s, checkLocal(ctx, s.DeadLetters)
}

func (s *indexSink) String() string { return s.Index.String() }
func (*indexSink) Repeatable() bool { return true }

// NumbersRows implements source.NumberingSink.
func (s *indexSink) NumbersRows() bool { return s.IDColumn < 0 }

func (s *indexSink) Parallel(nodes []query.Node) bool {
	return s.DeadLetters.Kind == "" || differsByNode(s.DeadLetters, nodes)
}

func (s *indexSink) Open(ctx context.Context, q *query.Context, report vector.Emit) (source.Writer, error) {
	w := &indexWriter{indexSink: s, q: q, report: report, sender: bulk.Sender{Index: s.Index, Client: storage.AccessOf(ctx).Client()}}
	if s.DeadLetters.Kind != "" {
		w.lettersPath, w.sender.DeadLetter = expand(s.DeadLetters.Path, q.Node), w.addDeadLetter
		store, err := storage.Open(ctx, s.DeadLetters)
		if err == nil {
			w.letters, err = store.Create(ctx, w.lettersPath, storage.WriteMode{Append: true, WholeLines: true})
		}
		if err != nil {
			return nil, err
		}
	}
	ctx, w.cancel = context.WithCancel(ctx)
	w.requests, w.ctx = errgroup.WithContext(ctx)
	w.requests.SetLimit(requestsAtOnce)
	w.spare.New = func() any { return s.Index.NewBatch() }
	return w, nil
}

type indexWriter struct {
	*indexSink
	ctx        context.Context
	cancel     context.CancelFunc
	q          *query.Context
	report     vector.Emit
	sender     bulk.Sender
	requests   *errgroup.Group
	spare      sync.Pool
	rows, sent atomic.Int64

	mu                      sync.Mutex
	lanes                   []*indexLane
	letters                 storage.Upload
	lettersPath             string
	letterRows, letterBytes int64
}

func (w *indexWriter) addDeadLetter(line []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.letterRows, w.letterBytes = w.letterRows+1, w.letterBytes+int64(len(line))
	_, err := w.letters.Write(line)
	return err
}

type indexLane struct {
	*indexWriter
	batch      *bulk.Batch
	appendRows formats.AppendBlock
	appendID   text.Appender
	arena      vector.Arena
	lines, id  []byte
	// A made-up id is the prefix and the count.
	prefix string
	count  uint64
}

func (w *indexWriter) Lane() (vector.Emit, error) {
	emit, _, err := w.NumberingLane()
	return emit, err
}

// NumberingLane implements source.NumberingWriter.
func (w *indexWriter) NumberingLane() (vector.Emit, func(split int), error) {
	chosen := w.q.Settings
	chosen.JSONEscapeSlashes = false
	header := formats.Header{Columns: w.Fields, Settings: &chosen, Zone: w.q.Zone}
	l := &indexLane{indexWriter: w, batch: w.Index.NewBatch(), appendRows: formats.JSONRow(header).NewAppender()}
	if l.begin(-1); w.IDColumn >= 0 {
		options := header.TextOptions()
		options.Null = new("")
		l.appendID = text.NewAppender(w.Fields[w.IDColumn].Type, text.Raw, options)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lanes = append(w.lanes, l)
	return l.add, l.begin, nil
}

// begin gives the same ids to the same split on any node, and fresh ones to rows that belong to no split.
func (l *indexLane) begin(split int) {
	if l.prefix, l.count = string(text.AppendInt([]byte(l.Job+"-"), int64(split)))+"-", 0; split < 0 {
		l.prefix = rand.Text()[:jobLetters] + "-"
	}
}

func (l *indexLane) add(block vector.Block) (err error) {
	l.arena.Reset()
	if l.lines, err = l.appendRows(l.lines[:0], &l.arena, block); err != nil {
		return err
	}
	row := 0
	for line := range bytes.Lines(l.lines) {
		if l.count++; l.appendID != nil {
			l.id = l.appendID(l.id[:0], block.Columns[l.IDColumn], row)
		} else {
			l.id = text.AppendUint(append(l.id[:0], l.prefix...), l.count)
		}
		if err := l.batch.Begin(l.id); err != nil {
			return err
		}
		if l.batch.Body, err = l.Converter.Append(l.batch.Body, line[:len(line)-1]); err != nil {
			return err
		}
		if row++; l.batch.End() {
			l.send()
		}
	}
	return context.Cause(l.ctx)
}

func (l *indexLane) send() {
	batch := l.batch
	l.batch = l.spare.Get().(*bulk.Batch)
	l.requests.Go(func() (err error) {
		defer fault.Recover(&err)
		if err := l.sender.Send(l.ctx, batch); err != nil {
			return err
		}
		l.rows.Add(int64(batch.Len()))
		l.sent.Add(int64(len(batch.Body)))
		l.q.Progress.WrittenRows.Add(int64(batch.Len()))
		l.q.Progress.WrittenBytes.Add(int64(len(batch.Body)))
		batch.Reset()
		l.spare.Put(batch)
		return nil
	})
}

func (w *indexWriter) Finish(ctx context.Context) error {
	defer w.cancel()
	for _, l := range w.lanes {
		l.send()
	}
	if err := w.requests.Wait(); err != nil {
		return err
	}
	if err := w.report(reportRow(w.q, w.Index.String(), w.rows.Load()-w.letterRows, w.sent.Load())); err != nil || w.letterRows == 0 {
		return err
	}
	if err := w.letters.Finish(ctx); err != nil {
		return err
	}
	return w.report(reportRow(w.q, w.lettersPath, w.letterRows, w.letterBytes))
}

func (w *indexWriter) Commit(ctx context.Context) error {
	if w.letterRows == 0 {
		w.Abort()
		return nil
	}
	return w.letters.Commit(ctx)
}

func (w *indexWriter) Abort() {
	w.cancel()
	if _ = w.requests.Wait(); w.letters != nil {
		w.letters.Abort()
	}
}
