package text

import (
	"bytes"
	"cmp"

	"floegate/exec/types"
	"floegate/exec/vector"
)

func containerAppender(t *types.Type, style Style, options Options) Appender {
	if style == CSV {
		if t.Kind == types.Tuple {
			return fieldsAppender(t, CSV, options, "", "", cmp.Or(options.Delimiter, ','), nil)
		}
		return csvQuoted(containerAppender(t, Quoted, options))
	}
	if style != JSON {
		style = Quoted
	}
	switch {
	case t.Kind == types.Array:
		return listAppender('[', ']', NewAppender(t.Elem(), style, options))
	case t.Kind == types.Map:
		return listAppender('{', '}', entryAppender(t.Elem(), style, options))
	case style != JSON:
		return fieldsAppender(t, style, options, "(", ")", ',', nil)
	case t.Names != nil && !options.TuplesAsArrays:
		return fieldsAppender(t, style, options, "{", "}", ',', t.Names)
	}
	return fieldsAppender(t, style, options, "[", "]", ',', nil)
}

func csvQuoted(bare Appender) Appender {
	return func(out []byte, v *vector.Vector, row int) []byte {
		start := len(out)
		out = bare(append(out, '"'), v, row)
		if bytes.IndexByte(out[start+1:], '"') < 0 {
			return append(out, '"')
		}
		return AppendCSV(out[:start], bytes.Clone(out[start+1:]))
	}
}

func listAppender(open, end byte, element Appender) Appender {
	return func(out []byte, v *vector.Vector, row int) []byte {
		out = append(out, open)
		for at := v.Offsets[row]; at < v.Offsets[row+1]; at++ {
			if at > v.Offsets[row] {
				out = append(out, ',')
			}
			out = element(out, v.Children[0], int(at))
		}
		return append(out, end)
	}
}

func entryAppender(entry *types.Type, style Style, options Options) Appender {
	key, value := NewAppender(entry.Elems[0], style, options), NewAppender(entry.Elems[1], style, options)
	return func(out []byte, v *vector.Vector, row int) []byte {
		v, row = v.At(row)
		start := len(out)
		if out = key(out, v.Children[0], row); style == JSON && out[start] != '"' {
			out = AppendJSON(out[:start], bytes.Clone(out[start:]))
		}
		return value(append(out, ':'), v.Children[1], row)
	}
}

func fieldsAppender(t *types.Type, style Style, options Options, open, end string, between byte, keys []string) Appender {
	fields, prefixes := make([]Appender, len(t.Elems)), make([][]byte, len(t.Elems))
	for i, elem := range t.Elems {
		fields[i] = NewAppender(elem, style, options)
		if i > 0 {
			prefixes[i] = []byte{between}
		}
		if keys != nil {
			prefixes[i] = append(AppendJSON(prefixes[i], []byte(keys[i])), ':')
		}
	}
	return func(out []byte, v *vector.Vector, row int) []byte {
		out = append(out, open...)
		for i, field := range fields {
			out = field(append(out, prefixes[i]...), v.Children[i], row)
		}
		return append(out, end...)
	}
}
