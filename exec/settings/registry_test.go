package settings

import (
	"testing"

	"floegate/exec/fault"
)

func TestSet(t *testing.T) {
	for _, c := range []struct {
		name, value string
		want        fault.Code
	}{
		{"max_memory_usage", "1.5GiB", 0},
		{"max_memory_usage", "-1", fault.CannotParseText},
		{"max_threads", "many", fault.CannotParseText},
		{"result_overflow_mode", "BREAK", 0},
		{"result_overflow_mode", "any", fault.CannotParseText},
		{"session_timezone", "Mars/Olympus", fault.BadArguments},
		{"select_sequential_consistency", "1", 0},
		{"any_join_distinct_right_table_keys", "false", 0},
		{"any_join_distinct_right_table_keys", "1", fault.NotImplemented},
		{"max_thread", "1", fault.UnknownSetting},
	} {
		s := Default()
		err := s.Set(c.name, c.value)
		if (err == nil) != (c.want == 0) || err != nil && (fault.CodeOf(err) != c.want || s != Default()) {
			t.Errorf("%s = %s: got %v, want code %d and no change", c.name, c.value, err, c.want)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"12": 12, "1e3": 1000, "256M": 256e6, "1.5 GiB": 3 << 29} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}
