// Package calendar does arithmetic on days and seconds since 1970, in the proleptic Gregorian calendar.
package calendar

// SecondsPerDay ignores leap seconds, as Unix time does.
const SecondsPerDay = 86400

// The days that numbers and text are clamped to when they become a Date32.
const (
	FirstDate32 = -25567
	LastDate32  = 120529
)

// FloorDiv divides toward minus infinity. The divisor must be positive.
func FloorDiv(n, divisor int64) int64 {
	sign := n >> 63
	return int64(uint64(n^sign)/uint64(divisor)) ^ sign
}

// FloorMod is the remainder of FloorDiv, never negative.
func FloorMod(n, divisor int64) int64 { return n - FloorDiv(n, divisor)*divisor }

// Years are counted from March here, which puts the leap day last.
const (
	daysPer400Years = 146097
	marchOfYearZero = -719468
)

// Civil returns the date of a day.
func Civil(days int64) (year, month, day int64) {
	quarterDays := 4*(days-marchOfYearZero) + 3
	century := FloorDiv(quarterDays, daysPer400Years)
	inCentury := (quarterDays - century*daysPer400Years) | 3
	year, inYear := 100*century+inCentury/1461, inCentury%1461/4
	month, day = (5*inYear+461)/153, (5*inYear+461)%153/5+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// Days is the inverse of Civil. Months and days beyond their range carry over.
func Days(year, month, day int64) int64 {
	year, month = year+FloorDiv(month-3, 12), FloorMod(month-3, 12)
	return marchOfYearZero + FloorDiv(1461*year, 4) - FloorDiv(year, 100) + FloorDiv(year, 400) + (153*month+2)/5 + day - 1
}

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month int64) int64 { return Days(year, month+1, 1) - Days(year, month, 1) }

// Weekday counts from Monday, which is 0.
func Weekday(days int64) int64 { return FloorMod(days+3, 7) }

// AddMonths moves a day by whole months, stopping at the end of a shorter month.
func AddMonths(days, months int64) int64 {
	year, month, day := Civil(days)
	return Days(year, month+months, min(day, DaysInMonth(year, month+months)))
}

// ISOWeek returns the week of a day, and the year that the week's Thursday is in.
func ISOWeek(days int64) (year, week int64) {
	thursday := days - Weekday(days) + 3
	year, _, _ = Civil(thursday)
	return year, (thursday-Days(year, 1, 1))/7 + 1
}
