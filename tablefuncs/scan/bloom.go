package scan

import (
	"floegate/exec/vector"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/parquet"
)

// bloomZone is a row group with bloom filters. It notes those that it is asked for and lacks, so that they are read
// while no condition is locked.
type bloomZone struct {
	*group
	filters map[int]parquet.Bloom
}

func (z bloomZone) MayContain(_, position int, values *vector.Vector) bool {
	projection := z.task.projections[position]
	if projection == nil || projection.BloomOffset(z.index) == 0 {
		return true
	}
	filter := z.filters[position]
	z.filters[position] = filter
	return projection.MayContain(filter, values)
}

// refutedByBlooms judges the group by its bounds and, if they leave a look-up open, by its bloom filters too.
func (g *group) refutedByBlooms(conditions []*condition) bool {
	t, s, zone := g.task, g.task.scanner, bloomZone{g, map[int]parquet.Bloom{}}
	if byBounds := refuted(conditions, zone, 0); byBounds || len(zone.filters) == 0 {
		return byBounds
	}
	for position := range zone.filters {
		offset := t.projections[position].BloomOffset(g.index)
		key := cache.Key{Scope: t.file.scope, Kind: "bloom", Part: [2]int64{offset}}
		filter, err := cache.Load(s.ctx, s.caches.Metadata, key, func() (parquet.Bloom, error) { return t.file.ReadBloom(t.file, offset) })
		if err != nil {
			return false // reading the rows will meet any real fault
		}
		zone.filters[position] = filter
	}
	return refuted(conditions, zone, 0)
}
