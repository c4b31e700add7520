package cluster

import (
	"context"
	"fmt"
	"testing"

	"floegate/exec/source"
)

func addresses(count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprintf("node%d:9009", i))
	}
	return all
}

func someSplits(count int) *source.List {
	list := new(source.List)
	for i := range count {
		list.All = append(list.All, source.Split{ID: i, Affinity: fmt.Sprint("file", i)})
	}
	return list
}

// assignment lets equally fast nodes take turns, and returns the node that got each split.
func assignment(t *testing.T, nodes, splits int) map[int]int {
	s, got := newScheduler(t.Context(), nil, someSplits(splits).Next, addresses(nodes), true), map[int]int{}
	for turn := 0; len(got) < splits; turn++ {
		split, err := s.next(t.Context(), turn%nodes)
		if _, repeated := got[split.ID]; err != nil || repeated {
			t.Fatalf("split %d was given twice, or: %v", split.ID, err)
		}
		got[split.ID] = turn % nodes
	}
	return got
}

func TestSplitsReturnToTheirNodes(t *testing.T) {
	const splits = 2000
	owners := newScheduler(t.Context(), nil, nil, addresses(8), true)
	before, after := assignment(t, 8, splits), assignment(t, 9, splits)
	atHome, moved := 0, 0
	for _, split := range someSplits(splits).All {
		if owners.queues[before[split.ID]] == owners.owner(split, nil) {
			atHome++
		}
		if before[split.ID] != after[split.ID] {
			moved++
		}
	}
	if atHome < splits*9/10 || moved > splits/6 {
		t.Errorf("of %d splits, %d went to their own nodes, and a ninth node moved %d", splits, atHome, moved)
	}
}

func TestOthersTakeTheSplitsOfAStalledNode(t *testing.T) {
	s := newScheduler(t.Context(), nil, someSplits(50).Next, addresses(3), true)
	for _, node := range append([]int{1, 2}, make([]int, 48)...) {
		if _, err := s.next(t.Context(), node); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := s.next(t.Context(), 0); err == nil || s.hasMore() {
		t.Error("a split was left over")
	}
}

func TestALostNodeDoesNotInterruptTheListing(t *testing.T) {
	asking, lose := context.WithCancel(t.Context())
	defer lose()
	list := func(ctx context.Context) (source.Split, error) {
		lose()
		return source.Split{ID: 7}, ctx.Err()
	}
	s := newScheduler(t.Context(), nil, list, addresses(2), true)
	if _, err := s.next(asking, 0); err != nil || len(s.leave(0)) != 1 {
		t.Errorf("the split is not there to run again: %v", err)
	}
}
