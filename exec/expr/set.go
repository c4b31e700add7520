package expr

import (
	"sync"

	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/vector"
)

// Set is the right side of IN.
type Set struct {
	// Values is flat and holds no NULL. It may repeat values.
	Values *vector.Vector

	once sync.Once
}

func (s *Set) equal(other *Set) bool { return s == other }

func (s *Set) kernel(*query.Context) functions.Kernel { s.once.Do(func() {}); return nil }
