package calendar

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestDaysAgreeWithPackageTime(t *testing.T) {
	for days := int64(-800_000); days < 3_000_000; days += 13 {
		want := time.Unix(days*SecondsPerDay, 0).UTC()
		year, month, day := Civil(days)
		if year != int64(want.Year()) || month != int64(want.Month()) || day != int64(want.Day()) || Days(year, month, day) != days {
			t.Fatalf("%v: got %d-%d-%d", want, year, month, day)
		}
		_, wantWeek := want.ISOWeek()
		if _, week := ISOWeek(days); week != int64(wantWeek) {
			t.Fatalf("%v: got week %d", want, week)
		}
	}
}

func TestZonesAgreeWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"UTC", "America/Sao_Paulo", "Australia/Lord_Howe", "Europe/Berlin", "Asia/Kolkata"} {
		location, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		zone := ZoneOf(location)
		for range 50_000 {
			seconds := random.Int64N(15e9) - 3e9
			if _, want := time.Unix(seconds, 0).In(location).Zone(); zone.Offset(seconds) != int64(want) {
				t.Fatalf("%s at %d: got offset %d, want %d", name, seconds, zone.Offset(seconds), want)
			}
			day := FloorDiv(zone.Local(seconds), SecondsPerDay)
			if start := zone.StartOfDay(day); start > seconds || FloorDiv(zone.Local(start-1), SecondsPerDay) != day-1 {
				t.Fatalf("%s: day %d starts at %d", name, day, start)
			}
		}
	}
}
