package filter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"floegate/exec/fault"
	"floegate/exec/text"
	"floegate/exec/types"
)

// translator turns Hive's filter grammar into SQL. Every name and literal is written anew, so none can become syntax.
type translator struct {
	scanner
	keys []types.Field
}

// ToSQL returns an expanded filter as an SQL condition on the given partition keys. An empty filter admits everything.
func ToSQL(filter string, keys []types.Field) (string, error) {
	if strings.TrimSpace(filter) == "" {
		return "1", nil
	}
	t := translator{scanner{text: filter}, keys}
	sql := t.joined("OR", func() string { return t.joined("AND", t.condition) })
	if t.skipSpace() < len(filter) {
		t.fail("expected AND, OR or the end")
	}
	return sql, t.err
}

func (t *translator) keyword(word string) bool {
	start := t.at
	if strings.EqualFold(t.run(wordLetters), word) {
		return true
	}
	t.at = start
	return false
}

func (t *translator) joined(operator string, operand func() string) string {
	parts := []string{operand()}
	for t.keyword(operator) {
		parts = append(parts, operand())
	}
	return strings.Join(parts, " "+operator+" ")
}

// literal is a string, an integer or a bare date.
type literal struct {
	at       int
	text     string
	isNumber bool
}

func (t *translator) literal() (l literal, found bool) {
	l.at = t.skipSpace()
	if t.keyword("date") && !strings.ContainsAny(t.text[t.skipSpace():][:min(1, len(t.text)-t.at)], `'"`) {
		t.at = l.at // a key of that name
	}
	if l.text, found = t.quoted(); found {
		return l, true
	}
	l.text = t.run(wordLetters + "-")
	_, notNumber := strconv.ParseInt(l.text, 10, 64)
	_, notDate := time.Parse(time.DateOnly, l.text)
	if l.isNumber = notNumber == nil; !l.isNumber && notDate != nil {
		t.at = l.at
		return l, false
	}
	return l, true
}

// valueFor returns a literal as SQL, after checking that it suits the key.
func (t *translator) valueFor(key types.Field, l literal) string {
	if key.Type == nil {
		return ""
	}
	if l.isNumber && !key.Type.IsNumber() {
		t.failAt(l.at, fault.TypeMismatch, fmt.Sprintf("%s is a %s, so this value needs quotes", key.Name, key.Type.NotNull()))
	} else if _, err := text.Parse(key.Type.NotNull(), l.text, text.Raw, text.Options{Zone: time.UTC, Strict: true}); err != nil {
		t.failAt(l.at, fault.TypeMismatch, fmt.Sprintf("this is not a value of %s, a %s", key.Name, key.Type.NotNull()))
	}
	return types.Quote(l.text)
}

func (t *translator) value(key types.Field) string {
	l, found := t.literal()
	if !found {
		t.fail("expected a string, an integer or a date")
	}
	return t.valueFor(key, l)
}

func (t *translator) key() types.Field {
	at := t.skipSpace()
	quoted := t.accept("`")
	name, names := t.run(wordLetters), make([]string, len(t.keys))
	if quoted {
		t.expect("`")
	}
	for i, key := range t.keys {
		if names[i] = key.Name; strings.EqualFold(key.Name, name) {
			return key
		}
	}
	if name == "" {
		t.fail("expected a partition key")
	}
	t.failAt(at, fault.UnknownIdentifier, fmt.Sprintf("%s is not a partition key; the keys are %v%s", name, names, fault.Suggest(name, slices.Values(names))))
	return types.Field{}
}

func (t *translator) comparison() string {
	for _, operator := range []string{"<=", ">=", "<>", "!=", "=", "<", ">"} {
		if t.accept(operator) {
			return " " + operator + " "
		}
	}
	t.fail("expected a comparison")
	return ""
}

func (t *translator) condition() string {
	defer t.nest()()
	if start := t.at; t.accept("(") {
		if t.run(wordLetters+"`") != "" && t.accept(")") { // (key) IN (...)
			t.at = start
			t.expect("(")
			key := t.key()
			t.expect(")")
			return t.test(key)
		}
		t.at = start
		t.expect("(")
		defer t.expect(")")
		return "(" + t.joined("OR", func() string { return t.joined("AND", t.condition) }) + ")"
	}
	if l, found := t.literal(); found {
		operator, key := t.comparison(), t.key()
		return t.valueFor(key, l) + operator + types.QuoteName(key.Name)
	}
	return t.test(t.key())
}

func (t *translator) test(key types.Field) string {
	name, not := types.QuoteName(key.Name), ""
	if t.keyword("NOT") {
		not = " NOT"
	}
	switch {
	case t.keyword("BETWEEN"):
		low := t.value(key)
		if !t.keyword("AND") {
			t.fail("expected AND")
		}
		return "(" + name + not + " BETWEEN " + low + " AND " + t.value(key) + ")"
	case t.keyword("IN"):
		t.expect("(")
		var values []string
		for more := true; more; more = t.accept(",") {
			values = append(values, t.value(key))
		}
		t.expect(")")
		return name + not + " IN (" + strings.Join(values, ", ") + ")"
	case t.keyword("LIKE"): // whose wildcard is .* or %, depending on the metastore
		pattern := t.value(types.Field{Name: key.Name, Type: types.Of(types.String)})
		return "toString(" + name + ")" + not + " LIKE " + strings.ReplaceAll(pattern, ".*", "%")
	case not != "":
		t.fail("expected BETWEEN, IN or LIKE")
	}
	return name + t.comparison() + t.value(key)
}
