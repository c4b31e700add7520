package texts

import (
	"bytes"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/types"
	"floegate/exec/vector"
)

func init() {
	splitting.Add("extractKeyValuePairs str_to_map mapFromString", "string, const string?, const string?, const string?",
		"Gives the pairs in a text as a map. The options are what joins a pair (`:`), what separates pairs (space, comma and semicolon) and the quote (`\"`).", extractPairs)
	for name, function := range map[string]string{"hasAnyTokens": "hasAny", "hasAllTokens": "hasAll"} {
		searching.Add(name, "string, string|strings", "Tells whether a text has that many of some words.", func(c *scalar.Call) scalar.Bound {
			wanted := c.Arg(1)
			if wanted.Type.IsString() {
				wanted = c.Apply("tokens", wanted)
			}
			return c.Return(c.Apply("and", c.Apply("notEmpty", wanted), c.Apply(function, c.Apply("tokens", c.Arg(0)), wanted)))
		})
	}
}

func extractPairs(c *scalar.Call) scalar.Bound {
	joiner, separators, quote := c.Text(1, ":"), c.Text(2, " ,;"), c.Text(3, `"`)
	if len(joiner) != 1 || len(quote) != 1 || strings.ContainsAny(separators, joiner+quote) || joiner == quote {
		return c.Fail(fault.BadArguments, "the joiner and the quote must be one byte each, and differ from the separators")
	}
	// word reads a quoted text, or else up to one of the stops. An open quote takes all that is left.
	word := func(s []byte, stops string) (text, rest []byte, whole bool) {
		if quoted, found := bytes.CutPrefix(s, []byte(quote)); found {
			return bytes.Cut(quoted, []byte(quote))
		}
		text = scalar.Before(s, stops)
		return text, s[len(text):], true
	}
	return c.Build(types.MapOf(scalar.String, scalar.String), func(b *vector.Builder, args scalar.Args, row int) {
		for pairs, s := b.Child(0), args[0].Bytes(row); len(s) > 0; {
			key, rest, _ := word(bytes.TrimLeft(s, separators+joiner), separators+joiner+quote)
			var joined bool
			if s, joined = bytes.CutPrefix(rest, []byte(joiner)); !joined || len(key) == 0 {
				continue
			}
			var value []byte
			if value, s, joined = word(s, separators); joined {
				pairs.Child(0).AppendBytes(key)
				pairs.Child(1).AppendBytes(value)
				pairs.EndNested()
			}
		}
		b.EndNested()
	})
}
