package pattern

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"floegate/exec/types"
	"floegate/exec/vector"
)

func randomText(random *rand.Rand, most int, words ...string) string {
	var text strings.Builder
	for range random.IntN(most + 1) {
		text.WriteString(words[random.IntN(len(words))])
	}
	return text.String()
}

func TestMachineAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		expression := randomText(random, 8, strings.Fields(`a b ab é . [^a] [bé] \w * + ? *? ?? {2} a? [^b]* (?: | ( ) (a|b) ab|ba (.*) ^ $ \b (?i) (?m)`)...)
		standard, err := regexp.Compile("(?s)" + expression)
		ours, ourErr := Compile(expression)
		if err != nil || ourErr != nil {
			continue
		}
		for range 5 {
			text := []byte(randomText(random, 8, "a", "b", "A", "é", "É", " ", "\n", "\xff"))
			if got, want := ours.Find(text, 0), standard.FindSubmatchIndex(text); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", expression, text, got, want)
			}
			mask := []uint8{0}
			if ours.Filter(mask, vector.OfStrings(types.Of(types.String), string(text))); mask[0] == 1 != standard.Match(text) {
				t.Fatalf("%q in %q: the filter gave %d", expression, text, mask[0])
			}
			from := bytes.IndexByte(text, 'a') + 1
			if got, want := ours.Find(text, from), ours.findStandard(text, from); !slices.Equal(got, want) {
				t.Fatalf("%q in %q from %d: got %v, want %v", expression, text, from, got, want)
			}
		}
	}
}

func TestBacktrackingGivesWay(t *testing.T) {
	r, err := Compile(`^(a|aa)+b|c$`)
	if err != nil || !r.Matches([]byte(strings.Repeat("a", 200)+"c")) || r.machine.budget >= 0 {
		t.Errorf("error %v, budget %d", err, r.machine.budget)
	}
}

func TestLikeAgreesWithItsExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		like, values := randomText(random, 4, "%", "%", "_", "a", "ab", "é"), make([]string, 20)
		for i := range values {
			values[i] = randomText(random, 4, "a", "b", "é")
		}
		column := vector.OfStrings(types.Of(types.String), values...)
		if random.IntN(2) == 0 {
			column = column.Take(nil, []uint32{1, 3, uint32(random.IntN(20)), 9, 10, 15})
		}
		filter, err := Like(like, false)
		if err != nil {
			t.Fatal(err)
		}
		mask := make([]uint8, column.Len)
		filter(mask, column)
		want := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(like) + "$")
		for row, bit := range mask {
			if want.Match(column.Bytes(row)) != (bit == 1) {
				t.Fatalf("%q LIKE %q gave %d", column.Bytes(row), like, bit)
			}
		}
	}
}

func BenchmarkFind(b *testing.B) {
	r, _ := Compile(`^https?://([^/]+)/.*$`)
	text := []byte("https://www.example.org/some/longer/path/to/a/page?with=parameters&and=more")
	b.ReportAllocs()
	for b.Loop() {
		r.Find(text, 0)
	}
}
