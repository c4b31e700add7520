package scan

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/source"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/storage"
)

// Plan implements source.Table.
func (t *Table) Plan(ctx context.Context, q *query.Context, request source.Request) (source.Reader, source.Splits, error) {
	l := &lister{table: t, q: q, request: request, wave: firstWave}
	for _, column := range request.Columns {
		if column.Index >= len(t.Fields) {
			continue
		}
		if field := t.Fields[column.Index]; field.Unsupported != "" {
			return nil, nil, fault.NotImplemented.Errorf("column %s holds a %s, which is not supported", field.Name, field.Unsupported)
		}
		l.columns = append(l.columns, column.Index)
	}
	if q.Settings.UsePruning {
		for _, e := range request.Filter {
			l.conditions = append(l.conditions, prune.Compile(q, request.Columns, e))
		}
	}
	var err error
	l.manifests, err = t.Manifests(ctx, func(zones prune.Zones) []bool {
		kept := possible(judgeAll(l.conditions, &tableZones{Zones: zones, table: t}), zones.Len())
		l.skippedManifests += len(kept) - count(kept)
		return kept
	})
	for _, manifest := range l.manifests {
		l.rows.Add(manifest.Rows)
	}
	if l.keptManifests = len(l.manifests); request.Limit > 0 {
		l.wave = 1
	}
	return &t.Reader, l, err
}

func judgeAll(conditions []*prune.Condition, zones prune.Zones) [][]prune.Outcomes {
	outcomes := make([][]prune.Outcomes, len(conditions))
	for i, condition := range conditions {
		outcomes[i] = condition.Judge(zones)
	}
	return outcomes
}

// possible reports for each zone whether every condition may hold.
func possible(outcomes [][]prune.Outcomes, zones int) []bool {
	kept := slices.Repeat([]bool{true}, zones)
	for _, ofCondition := range outcomes {
		for zone, o := range ofCondition {
			kept[zone] = kept[zone] && o.Possible()
		}
	}
	return kept
}

func count(flags []bool) (set int) {
	for _, flag := range flags {
		if flag {
			set++
		}
	}
	return set
}

// tableZones adds the virtual columns to a format's zones.
type tableZones struct {
	prune.Zones
	table *Table
}

func (z *tableZones) Bounds(column int) *prune.Bounds {
	virtual := column - len(z.table.Fields)
	if virtual < 0 {
		return z.Zones.Bounds(column)
	}
	files, areFiles := z.Zones.(Files)
	if !areFiles || virtual != fileColumn && virtual != pathColumn {
		return nil
	}
	values := vector.NewBuilder(virtualColumns[virtual].Type, nil)
	for file := range files.Len() {
		place, err := files.Place(file)
		if err != nil {
			return nil
		}
		z.table.appendVirtual(values, virtual, place)
	}
	return prune.Singles(values.Vector())
}

func (z *tableZones) FieldBounds(column int, path []int) *prune.Bounds {
	return prune.FieldBounds(z.Zones, column, path)
}

func (z *tableZones) MayContain(zone, column int, values *vector.Vector) bool {
	prober, canProbe := z.Zones.(prune.Prober)
	return !canProbe || column >= len(z.table.Fields) || prober.MayContain(zone, column, values)
}

// lister loads manifests in growing waves, so that a query that stops early reads few of them.
type lister struct {
	table      *Table
	q          *query.Context
	request    source.Request
	columns    []int
	conditions []*prune.Condition
	rows       atomic.Int64

	mu        sync.Mutex
	manifests []Manifest
	wave      int
	listed    []*Work
	// certainRows counts the listed rows that are sure to meet the filter.
	certainRows                                                         int64
	keptManifests, skippedManifests, files, keptFiles, answered, pieces int
}

const (
	firstWave, largestWave = 32, 128
	// splitSize is how much of a large Parquet file makes one split.
	splitSize = 256 << 20
	// filesInAnswer is how many files one answer from statistics covers, where there are that many.
	filesInAnswer = 64
)

// Next implements source.Splits.
func (l *lister) Next(ctx context.Context) (source.Split, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sorts := l.request.Order != nil && len(l.manifests) > 0
	for len(l.manifests) > 0 && (len(l.listed) == 0 || sorts) {
		if err := l.loadWave(ctx); err != nil {
			return source.Split{}, err
		}
	}
	if sorts {
		slices.SortStableFunc(l.listed, func(a, b *Work) int {
			return prune.Order(a.Ordering, 0, b.Ordering, 0, l.request.Order.Descending)
		})
	}
	if len(l.listed) == 0 {
		return source.Split{}, io.EOF
	}
	work := l.listed[0]
	l.listed[0], l.listed = nil, l.listed[1:]
	split := source.Split{Affinity: work.Path, Rows: work.estimate(), Answered: work.Answer != nil, Work: work}
	if work.From > 0 {
		split.Affinity += "#" + strconv.FormatInt(work.From, 10)
	}
	return split, nil
}

func (w *Work) estimate() int64 {
	if w.From == 0 && w.To == 0 {
		return max(w.Rows, 0)
	}
	return int64(float64(max(w.Rows, 0)) * float64(min(splitSize, w.Size-w.From)) / float64(w.Size))
}

func (l *lister) loadWave(ctx context.Context) error {
	wave := l.manifests[:min(l.wave, len(l.manifests))]
	loaded := make([]Files, len(wave))
	var loaders errgroup.Group
	var next atomic.Int64
	load := func() (err error) {
		defer fault.Recover(&err)
		for i := int(next.Add(1)) - 1; i < len(wave) && err == nil; i = int(next.Add(1)) - 1 {
			loaded[i], err = wave[i].Load(ctx)
		}
		return err
	}
	helpers := len(wave) - 1
	if l.table.Location.Kind == storage.Local {
		helpers = min(helpers, l.q.Threads()-1)
	}
	for range helpers {
		loaders.Go(load)
	}
	err := load()
	if other := loaders.Wait(); err == nil {
		err = other
	}
	for i := 0; i < len(wave) && err == nil; i++ {
		l.rows.Add(-wave[i].Rows)
		err = l.list(ctx, loaded[i])
	}
	if err != nil {
		return err
	}
	l.manifests, l.wave = l.manifests[len(wave):], min(4*l.wave, largestWave)
	if l.hasEnough() {
		l.manifests = nil
	}
	return nil
}

func (l *lister) hasEnough() bool {
	return l.q.Settings.UsePruning && l.request.Order == nil && 0 < l.request.Limit && l.request.Limit <= l.certainRows
}

func (l *lister) list(ctx context.Context, files Files) error {
	zones := &tableZones{Zones: files, table: l.table}
	outcomes := judgeAll(l.conditions, zones)
	var ordering *prune.Bounds
	if order := l.request.Order; order != nil && l.q.Settings.UsePruning {
		ordering = zones.Bounds(l.request.Columns[positionOf(&l.request, order.Column)].Index)
	}
	l.files += files.Len()
	answers := answerer{request: &l.request, zones: zones}
	for i, kept := range possible(outcomes, files.Len()) {
		if !kept || l.hasEnough() {
			continue
		}
		file, err := files.Describe(ctx, i, l.columns)
		if err != nil {
			return err
		}
		work := &Work{File: file, Proven: make([]bool, len(l.request.Filter)), Ordering: ordering.Zone(i)}
		for condition := range outcomes {
			work.Proven[condition] = outcomes[condition][i] == prune.True
		}
		l.keptFiles++
		certain := l.q.Settings.UsePruning && !slices.Contains(work.Proven, false) && file.Deletes.empty() && file.Rows >= 0
		if certain {
			l.certainRows += file.Rows
		}
		if !certain || !answers.add(i, file.Rows) {
			l.add(work)
		} else if l.answered++; files.Len() < filesInAnswer || answers.covered == filesInAnswer {
			l.addAnswer(&answers, file.Path)
		}
	}
	l.addAnswer(&answers, "")
	return nil
}

func (l *lister) addAnswer(answers *answerer, path string) {
	if answers.covered > 0 {
		work := &Work{File: File{Rows: answers.rows}}
		work.Path, work.Answer = path, new(answers.take())
		l.add(work)
	}
}

func (l *lister) add(work *Work) {
	l.rows.Add(max(work.Rows, 0))
	if work.Streamed || work.Size < 2*splitSize {
		l.listed = append(l.listed, work)
		return
	}
	for from := int64(0); from < work.Size; from += splitSize {
		piece := *work
		if piece.From = from; from+splitSize < work.Size {
			piece.To = from + splitSize
		}
		l.listed, l.pieces = append(l.listed, &piece), l.pieces+1
	}
}

// Rows implements source.Splits.
func (l *lister) Rows() int64 { return l.rows.Load() }

// Summary implements source.Splits.
func (l *lister) Summary() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	summary := fmt.Sprintf("%d of %d files", l.keptFiles, l.files)
	if total := l.keptManifests + l.skippedManifests; total > 1 {
		summary = fmt.Sprintf("%d of %d manifests, %s", l.keptManifests, total, summary)
	}
	if l.pieces > 0 {
		summary += fmt.Sprintf(", the large ones in %d splits", l.pieces)
	}
	if l.answered > 0 {
		summary += fmt.Sprintf(", %d answered from statistics", l.answered)
	}
	return summary
}
