package calendar

import (
	"math"
	"sync"
	"time"
)

// Zone finds a time zone's offsets by table look-up. It is safe for concurrent use.
type Zone struct {
	location *time.Location
	// periods are the spans with one offset, and buckets the first of them in each 2^bucketBits seconds.
	periods []period
	buckets []uint16
}

type period struct{ end, offset int64 }

const (
	tableStart = FirstDate32 * SecondsPerDay
	tableEnd   = (LastDate32 + 1) * SecondsPerDay
	bucketBits = 22
)

var zones sync.Map

// ZoneOf returns the table of a location, which is built on first use.
func ZoneOf(location *time.Location) *Zone {
	zone, built := zones.Load(location)
	if !built {
		zone, _ = zones.LoadOrStore(location, newZone(location))
	}
	return zone.(*Zone)
}

func newZone(location *time.Location) *Zone {
	z := &Zone{location: location}
	for start := int64(tableStart); start < tableEnd; {
		moment := time.Unix(start, 0).In(location)
		_, offset := moment.Zone()
		if _, end := moment.ZoneBounds(); end.IsZero() {
			start = math.MaxInt64
		} else {
			// On the last day of a leap year, Go may give an end that has already passed.
			start = max(end.Unix(), start+3600)
		}
		z.periods = append(z.periods, period{start, int64(offset)})
		for tableStart+int64(len(z.buckets))<<bucketBits < min(start, tableEnd) {
			z.buckets = append(z.buckets, uint16(len(z.periods)-1))
		}
	}
	return z
}

// Name returns the zone's IANA name.
func (z *Zone) Name() string { return z.location.String() }

// IsUTC reports whether the offset is always zero.
func (z *Zone) IsUTC() bool { return len(z.periods) == 1 && z.periods[0].offset == 0 }

// Offset returns the seconds east of Greenwich at a moment.
func (z *Zone) Offset(seconds int64) int64 {
	if seconds < tableStart || seconds >= tableEnd {
		_, offset := time.Unix(seconds, 0).In(z.location).Zone()
		return int64(offset)
	}
	i := z.buckets[(seconds-tableStart)>>bucketBits]
	for z.periods[i].end <= seconds {
		i++
	}
	return z.periods[i].offset
}

// Local returns what the zone's clocks show at a moment, as seconds since 1970.
func (z *Zone) Local(seconds int64) int64 { return seconds + z.Offset(seconds) }

// Moment is the inverse of Local. It gives the first of a repeated time, and moves a skipped one back.
func (z *Zone) Moment(local int64) int64 {
	if z.IsUTC() {
		return local
	}
	before := z.Offset(local - SecondsPerDay)
	if z.Offset(local-before) == before {
		return local - before
	}
	return local - z.Offset(local+SecondsPerDay)
}

// Reached is Moment for the start of a period: a skipped time gives the moment at which the clocks passed it.
func (z *Zone) Reached(local int64) int64 {
	moment := z.Moment(local)
	return moment + local - z.Local(moment)
}

// StartOfDay returns a day's first moment, which is not midnight where clocks skip that.
func (z *Zone) StartOfDay(days int64) int64 { return z.Reached(days * SecondsPerDay) }

// SteadyBetween reports whether the clocks are not put back into the previous day between two moments.
func (z *Zone) SteadyBetween(from, to int64) bool {
	for i, p := range z.periods[:len(z.periods)-1] {
		lastBefore, firstAfter := p.end-1+p.offset, p.end+z.periods[i+1].offset
		if from < p.end && p.end <= to && FloorDiv(firstAfter, SecondsPerDay) < FloorDiv(lastBefore, SecondsPerDay) {
			return false
		}
	}
	return true
}

// AlignedTo reports whether every offset and every change between two moments is a multiple of step seconds.
func (z *Zone) AlignedTo(step, from, to int64) bool {
	if from < tableStart || to >= tableEnd {
		return z.IsUTC()
	}
	for _, p := range z.periods[z.buckets[(from-tableStart)>>bucketBits]:] {
		if p.end > from && (p.offset%step != 0 || p.end <= to && p.end%step != 0) {
			return false
		} else if p.end > to {
			break
		}
	}
	return true
}
