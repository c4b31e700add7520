package texts

import (
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
)

func init() {
	family.Add("collationKey", "string, const string", "Gives bytes that sort as the text does in a language. It is floegate's own, behind COLLATE.", func(c *scalar.Call) scalar.Bound {
		tag, err := language.Parse(c.Text(1, ""))
		if err != nil {
			return c.Fail(fault.BadArguments, "unknown collation")
		}
		collator, buffer := collate.New(tag), new(collate.Buffer)
		return scalar.Rewrite(func(out, s []byte) []byte {
			buffer.Reset()
			return append(out, collator.Key(buffer, s)...)
		})(c)
	})
}
