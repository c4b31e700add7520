package text

import (
	"time"

	"floegate/exec/types"
	"floegate/exec/vector"
)

const secondsPerDay = 86400

func floorDivMod(n, d int64) (quotient, remainder int64) {
	if quotient, remainder = n/d, n%d; remainder < 0 {
		return quotient - 1, remainder + d
	}
	return quotient, remainder
}

func offsetAt(zone *time.Location, seconds int64) int64 {
	if zone == time.UTC {
		return 0
	}
	_, offset := time.Unix(seconds, 0).In(zone).Zone()
	return int64(offset)
}

func timeAppender(t *types.Type, options Options) Appender {
	switch t.Kind {
	case types.Date:
		return func(out []byte, v *vector.Vector, row int) []byte {
			return AppendDate(out, int64(vector.Values[uint16](v)[row]))
		}
	case types.Date32:
		return func(out []byte, v *vector.Vector, row int) []byte {
			return AppendDate(out, int64(vector.Values[int32](v)[row]))
		}
	case types.Time, types.Time64:
		return func(out []byte, v *vector.Vector, row int) []byte { return AppendDuration(out, v.Int(row), t.Scale) }
	}
	zone := t.Location(options.zone())
	switch options.TimeFormat {
	case UnixTime:
		return func(out []byte, v *vector.Vector, row int) []byte {
			return appendShortDecimal(out, v.Int(row), t.Scale, true)
		}
	case ISOTime:
		return func(out []byte, v *vector.Vector, row int) []byte {
			return append(appendMoment(out, v.Int(row), t.Scale, time.UTC, 'T'), 'Z')
		}
	}
	return func(out []byte, v *vector.Vector, row int) []byte {
		return appendMoment(out, v.Int(row), t.Scale, zone, ' ')
	}
}

// AppendDate appends a count of days since 1970 as YYYY-MM-DD.
func AppendDate(out []byte, days int64) []byte {
	year, month, day := time.Unix(days*secondsPerDay, 0).UTC().Date()
	d := eightDigits(uint64(min(max(year, 0), 9999)*10000+int(month)*100+day)) | zeros
	return append(out, byte(d), byte(d>>8), byte(d>>16), byte(d>>24), '-', byte(d>>32), byte(d>>40), '-', byte(d>>48), byte(d>>56))
}

// AppendDateTime appends ticks of 10^-scale seconds since 1970 as YYYY-MM-DD hh:mm:ss and a fraction.
func AppendDateTime(out []byte, ticks int64, scale int, zone *time.Location) []byte {
	return appendMoment(out, ticks, scale, zone, ' ')
}

func appendMoment(out []byte, ticks int64, scale int, zone *time.Location, between byte) []byte {
	seconds, fraction := floorDivMod(ticks, types.Pow10[scale])
	days, clock := floorDivMod(seconds+offsetAt(zone, seconds), secondsPerDay)
	return appendClock(append(AppendDate(out, days), between), uint64(clock), uint64(fraction), scale)
}

// AppendDuration appends ticks of 10^-scale seconds as hh:mm:ss and a fraction.
func AppendDuration(out []byte, ticks int64, scale int) []byte {
	if ticks < 0 {
		out, ticks = append(out, '-'), -ticks
	}
	const longest, hundredHours = 1000*3600 - 1, 100 * 3600
	seconds, fraction := min(uint64(ticks/types.Pow10[scale]), longest), uint64(ticks%types.Pow10[scale])
	if seconds >= hundredHours {
		out = AppendUint(out, seconds/hundredHours)
	}
	return appendClock(out, seconds%hundredHours, fraction, scale)
}

func appendClock(out []byte, seconds, fraction uint64, scale int) []byte {
	d := eightDigits(seconds/3600*10000+seconds/60%60*100+seconds%60) | zeros
	out = append(out, byte(d>>16), byte(d>>24), ':', byte(d>>32), byte(d>>40), ':', byte(d>>48), byte(d>>56))
	if scale > 0 {
		out = AppendPadded(append(out, '.'), fraction, scale)
	}
	return out
}
