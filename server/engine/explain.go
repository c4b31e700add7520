package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/vector"
)

// Listing an endless table must end somewhere.
const maxExplainedSplits = 1_000_000

// Explain returns the plan, with what each scan prunes. With analyze it also runs the query, and adds the rows that each
// of the initiator's operators produced.
func (p *Prepared) Explain(ctx context.Context, analyze bool) (lines []string, err error) {
	x := p.engine.newExecutor(p.q)
	var footer []string
	if analyze {
		if p.Writes() {
			return nil, fault.NotImplemented.Errorf("not supported: EXPLAIN ANALYZE of an export, since EXPLAIN writes nothing")
		}
		x.Rows = map[plan.Node]*atomic.Int64{}
		countRows(p.rows, x.Rows)
		start := time.Now()
		if err := p.run(ctx, x, Output{Rows: func(vector.Block) error { return nil }}); err != nil {
			return nil, err
		}
		footer = []string{fmt.Sprintf("Read %d rows, %d bytes in %s; peak memory %d bytes",
			p.q.Progress.ReadRows.Load(), p.q.Progress.ReadBytes.Load(), time.Since(start).Round(time.Microsecond), p.q.Memory.Peak())}
	}
	lines = plan.Explain(p.rows, func(node plan.Node) (notes []string) {
		if scan, isScan := node.(*plan.Scan); isScan && err == nil {
			notes, err = p.describeSplits(ctx, scan)
		}
		if rows := x.Rows[node]; rows != nil {
			notes = append(notes, fmt.Sprint("rows produced: ", rows.Load()))
		}
		return notes
	})
	return append(lines, footer...), err
}

func countRows(node plan.Node, counts map[plan.Node]*atomic.Int64) {
	counts[node] = new(atomic.Int64)
	if _, remote := node.(*plan.Gather); !remote {
		for _, input := range node.Inputs() {
			countRows(*input, counts)
		}
	}
}

func (p *Prepared) describeSplits(ctx context.Context, scan *plan.Scan) ([]string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, splits, err := scan.Table.Plan(ctx, p.q, scan.Request)
	for listed := 0; err == nil && listed < maxExplainedSplits; listed++ {
		_, err = splits.Next(ctx)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if summary := splits.Summary(); summary != "" {
		return []string{summary}, nil
	}
	return nil, nil
}
