package jsons

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestLocatorAgreesWithOtherParsers(t *testing.T) {
	const document = ` {"x": [1.5e-3, -0, true, {"a": null}], "\u0061" : {"b": "a long text, \"é\" \\", "c": false}, "d": 10} `
	pieces, valid := strings.Split(`"|\|{|}|[|]|,|:|0|.|e|-| |a|`+"\n|\x01|", "|"), 0
	r := rand.New(rand.NewPCG(1, 0))
	for range 50_000 {
		text := document
		for range r.IntN(3) {
			at := r.IntN(len(text))
			text = text[:at] + pieces[r.IntN(len(pieces))] + text[at+r.IntN(2):]
		}
		want := ""
		if json.Valid([]byte(text)) {
			want = gjson.Get(text, "a").Get("b").Raw
			valid++
		}
		if got := locate(text, []string{"a", "b"}); got != want || locate(text, nil) != "" != json.Valid([]byte(text)) {
			t.Fatalf("%s: got %q, want %q", text, got, want)
		}
	}
	if valid < 20_000 {
		t.Errorf("only %d documents were valid", valid)
	}
}
