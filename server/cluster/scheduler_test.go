package cluster

import (
	"context"
	"fmt"
	"testing"

	"floegate/exec/source"
)

func nodes(count int, r *readers) placement {
	var addresses []string
	for i := range count {
		addresses = append(addresses, fmt.Sprintf("node%d:9009", i))
	}
	return newPlacement(addresses, r)
}

func someSplits(count int) *source.List {
	list := new(source.List)
	for i := range count {
		list.All = append(list.All, source.Split{ID: i, Affinity: fmt.Sprint("file", i)})
	}
	return list
}

// assignment lets equally fast nodes take turns, and returns the node that got each split.
func assignment(t *testing.T, p placement, splits int) map[int]int {
	s, got := newScheduler(t.Context(), nil, someSplits(splits).Next, p, true), map[int]int{}
	for turn := 0; len(got) < splits; turn++ {
		split, err := s.next(t.Context(), turn%len(p.seeds))
		if _, repeated := got[split.ID]; err != nil || repeated {
			t.Fatalf("split %d was given twice, or: %v", split.ID, err)
		}
		got[split.ID] = turn % len(p.seeds)
	}
	return got
}

func TestSplitsReturnToTheirNodes(t *testing.T) {
	const splits = 2000
	initiator := new(readers)
	first := assignment(t, nodes(8, initiator), splits)
	moved := func(later map[int]int) (count int) {
		for id, node := range first {
			if later[id] != node {
				count++
			}
		}
		return count
	}
	if count := moved(assignment(t, nodes(8, initiator), splits)); count > splits/100 {
		t.Errorf("%d moved in the next query", count)
	}
	hashed := map[int]int{}
	for _, split := range someSplits(splits).All {
		hashed[split.ID], _, _ = nodes(8, initiator).rendezvous(split.Affinity)
	}
	if count := moved(hashed); count > splits/10 {
		t.Errorf("another initiator would move %d", count)
	}
	if count := moved(assignment(t, nodes(9, initiator), splits)); count < splits/12 || count > splits/6 {
		t.Errorf("a ninth node moved %d", count)
	}
}

func TestASplitStaysWithTheNodeThatHadToTakeIt(t *testing.T) {
	p := nodes(2, new(readers))
	for _, lost := range []bool{true, false} {
		s := newScheduler(t.Context(), nil, someSplits(20).Next, p, true)
		if lost {
			s.leave(1)
		}
		for taken := 0; taken < 20; {
			splits, _, err := s.some(t.Context(), 0, 20)
			if taken += len(splits); err != nil || !lost && taken < 20 {
				t.Fatalf("the node owns %d splits: %v", taken, err)
			}
		}
	}
}

func TestOthersTakeTheSplitsOfAStalledNode(t *testing.T) {
	s := newScheduler(t.Context(), nil, someSplits(50).Next, nodes(3, new(readers)), true)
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
	s := newScheduler(t.Context(), nil, list, nodes(2, new(readers)), true)
	if _, err := s.next(asking, 0); err != nil || len(s.leave(0)) != 1 {
		t.Errorf("the split is not there to run again: %v", err)
	}
}
