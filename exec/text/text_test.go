package text

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"floegate/exec/fault"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func TestStyles(t *testing.T) {
	for _, c := range []struct{ typ, literal, escaped, csv, json string }{
		{"Int64", "-9223372036854775808", "-9223372036854775808", "-9223372036854775808", "-9223372036854775808"},
		{"Nullable(UInt8)", "NULL", `\N`, `\N`, "null"},
		{"Array(Float64)", "[1e21,0.000001,1e-7,-0,19.99]", "[1e21,0.000001,1e-7,-0,19.99]", `"[1e21,0.000001,1e-7,-0,19.99]"`, "[1e21,0.000001,1e-7,-0,19.99]"},
		{"Decimal(38, 20)", "-0.00000000000000000012", "-0.00000000000000000012", "-0.00000000000000000012", "-0.00000000000000000012"},
		{"String", `'a\'b"\\\t\0/` + "\u2028'", `a\'b"\\\t\0/` + "\u2028", "\"a'b\"\"\\\t\x00/\u2028\"", `"a'b\"\\\t\u0000\/\u2028"`},
		{"DateTime64(3, 'Asia/Tokyo')", "'1969-12-31 23:59:58.500'", "1969-12-31 23:59:58.500", `"1969-12-31 23:59:58.500"`, `"1969-12-31 23:59:58.500"`},
		{"Time64(3)", "'-100:02:03.500'", "-100:02:03.500", `"-100:02:03.500"`, `"-100:02:03.500"`},
		{"Tuple(a Date, b Bool)", "('2020-01-02',true)", "('2020-01-02',true)", `"2020-01-02",true`, `{"a":"2020-01-02","b":true}`},
		{"Map(UInt8, IPv6)", "{1:'::1.2.3.4'}", "{1:'::1.2.3.4'}", `"{1:'::1.2.3.4'}"`, `{"1":"::1.2.3.4"}`},
		{"UUID", "'61f0c404-5cb3-11e7-907b-a6006ad3dba0'", "61f0c404-5cb3-11e7-907b-a6006ad3dba0", `"61f0c404-5cb3-11e7-907b-a6006ad3dba0"`, `"61f0c404-5cb3-11e7-907b-a6006ad3dba0"`},
	} {
		typ := types.MustParse(c.typ)
		v, err := Parse(typ, c.literal, Quoted, Options{})
		if err != nil {
			t.Fatal(err)
		}
		for style, want := range map[Style]string{Quoted: c.literal, Escaped: c.escaped, CSV: c.csv, JSON: c.json} {
			if got := Format(v, 0, style, Options{}); got != want {
				t.Errorf("%s in style %d: got %s, want %s", c.typ, style, got, want)
			}
			if back, err := Parse(typ, want, style, Options{}); style != CSV && (err != nil || vector.Compare(v, 0, back, 0) != 0) {
				t.Errorf("%s does not read back from %s: %v", c.typ, want, err)
			}
		}
	}
}

func TestLenientAndStrictParsing(t *testing.T) {
	for _, c := range []struct {
		typ, input, want string
		strictFails      bool
	}{
		{"Int8", "300", "44", true},
		{"Int8", "-128", "-128", false},
		{"Decimal(9, 2)", "1.239e1", "12.39", false},
		{"Date", "2020-02-31", "2020-03-02", true},
		{"Date", "20200102", "2020-01-02", false},
		{"Date", "1960-01-01", "1970-01-01", true},
		{"DateTime", "2020-01-02T03:04:05.1+02:00", "2020-01-02 01:04:05", false},
		{"DateTime64(3)", "1600000000123", "2020-09-13 12:26:40.123", false},
		{"DateTime('America/New_York')", "2021-03-14 02:30:00", "2021-03-14 01:30:00", false},
		{"Array(String)", `[ 'it''s' , 'a\'' ]`, `['it\'s','a\'']`, false},
	} {
		v, err := Parse(types.MustParse(c.typ), c.input, Raw, Options{})
		if err != nil || Format(v, 0, Raw, Options{}) != c.want {
			t.Errorf("%s as %s is not %s: %v", c.input, c.typ, c.want, err)
		}
		if _, err = Parse(types.MustParse(c.typ), c.input, Raw, Options{Strict: true}); (err != nil) != c.strictFails {
			t.Errorf("%s as strict %s: %v", c.input, c.typ, err)
		}
	}
}

func TestErrorCodes(t *testing.T) {
	for _, c := range []struct {
		typ, input string
		want       fault.Code
	}{
		{"Int32", "", 32}, {"Int32", "1.5", 6}, {"UInt8", "-1", 72}, {"Float64", "1e", 6}, {"Date", "x", 38},
		{"Decimal(9, 2)", "12345678901", 69}, {"DateTime", "x", 41}, {"UUID", "x", 376}, {"Array(UInt8)", "[1 2]", 27},
	} {
		if _, err := Parse(types.MustParse(c.typ), c.input, Raw, Options{}); err == nil || fault.CodeOf(err) != c.want {
			t.Errorf("%q as %s: got %v, want %s", c.input, c.typ, err, c.want)
		}
	}
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		n := int64(random.Uint64()) >> random.IntN(64)
		if got := string(AppendInt(nil, n)); got != strconv.FormatInt(n, 10) {
			t.Fatalf("%d is written %s", n, got)
		}
		f := float64(n) / math.Pow10(random.IntN(4))
		if got := string(AppendFloat(nil, f, 64)); got != strconv.FormatFloat(f, 'f', -1, 64) {
			t.Fatalf("%v is written %s", f, got)
		}
	}
}

func TestShortcutsAgreeWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		spelled := make([]byte, r.IntN(22), 24)
		for i := range spelled {
			if spelled[i] = byte('0' + r.IntN(10)); r.IntN(15) == 0 {
				spelled[i] = "..-/:\xb0"[r.IntN(6)]
			}
		}
		want, err := strconv.ParseUint(string(spelled), 10, 64)
		if got, ok := onlyDigits(spelled); ok != (err == nil && len(spelled) < 20) || ok && got != want {
			t.Fatalf("%q is read as %d, %v", spelled, got, ok)
		}
		exact, err := strconv.ParseFloat(string(spelled), 64)
		if got, ok := shortFloat(spelled); ok && (err != nil || got != exact) {
			t.Fatalf("%q is read as %v", spelled, got)
		}
	}
}
