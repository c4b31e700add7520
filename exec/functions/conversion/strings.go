package conversion

import (
	"bytes"
	"encoding/binary"
	"net/netip"

	"floegate/exec/calendar"
	"floegate/exec/fault"
	"floegate/exec/functions/scalar"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// fromBound runs a function of one argument as a converter.
func (c caster) fromBound(bound scalar.Bound) converter {
	return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		result, err := bound.Run(a, scalar.Args{v}, v.Len)
		c.Check(err)
		return result
	}
}

func unpadded(s []byte, _ scalar.Args, _ int) []byte { return bytes.TrimRight(s, "\x00") }

func (c caster) format(from *types.Type) converter {
	if from.Kind == types.FixedString {
		return c.fromBound(c.Cut(unpadded))
	}
	if c.zone != "" {
		from = inZone(from, c.zone)
	}
	if from.IsNumber() || from.IsDate() || from.IsDateTime() {
		column := text.NewWriter(from, text.Raw, text.Options{Zone: c.Query.Zone}).NewColumn("")
		return func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			cells := column.Write(a, v) // which the next block overwrites
			own := func(bounds []uint32) []uint32 { return append(vector.Alloc[uint32](a, v.Len)[:0], bounds...) }
			return a.Header(vector.Vector{Type: scalar.String, Len: v.Len, Data: scalar.Copy(a, cells.Text), Starts: own(cells.Starts), Ends: own(cells.Ends)})
		}
	}
	write := text.NewValueAppender(from, text.Raw, text.Options{Zone: c.Query.Zone})
	return c.fromBound(c.Write(func(out []byte, args scalar.Args, row int) []byte {
		if args[0].IsNull(row) {
			return out
		}
		return write(out, args[0], row)
	}))
}

// fromString parses. Text that does not parse is NULL if the target allows that.
func (c caster) fromString(from, to *types.Type) converter {
	if from.Size == 16 && to.Kind == types.IPv6 {
		return keep
	}
	lenient := to.Nullable && (c.orNull || !to.IsEnum() && to.Kind != types.FixedString)
	parse := text.NewParser(to, text.Raw, text.Options{Zone: c.Query.Zone, Strict: to.IsInteger() && (lenient || c.accurate), AnyYear: c.anyYear})
	if to.IsDateTime() && !c.orNull {
		parse = c.orBestEffort(to)
	}
	padded := from.Kind == types.FixedString && to.Kind != types.FixedString
	return func(_ *vector.Arena, v *vector.Vector) *vector.Vector {
		b := vector.NewBuilder(to, nil)
		b.Reserve(v.Len + 2)
		for row := range v.Len {
			s := v.Bytes(row)
			if padded {
				s = unpadded(s, nil, 0)
			}
			if v.Nulls != nil && v.Nulls[row] != 0 {
				b.AppendDefault()
			} else if err := parse(b, s); err != nil && lenient {
				b.AppendDefault()
			} else if !c.Check(err) {
				return nil
			}
		}
		return b.Vector()
	}
}

// orBestEffort reads the usual form of a moment quickly, and any other as parseDateTimeBestEffort does.
func (c caster) orBestEffort(to *types.Type) text.Parser {
	usual := text.NewParser(to, text.Raw, text.Options{Zone: c.Query.Zone, Strict: true})
	guesser := calendar.Guesser{Zone: c.Zone(to.Zone), Now: c.Query.Start.Unix()}
	return func(b *vector.Builder, s []byte) error {
		if len(s) > 4 && s[4] == '-' && usual(b, s) == nil {
			return nil
		}
		seconds, nanoseconds, ok := guesser.Parse(s)
		if !ok && !bytes.HasPrefix(s, []byte("0000-00-00")) { // MySQL's missing date
			return fault.CannotParseDateTime.Errorf("cannot parse %.100s as %s", text.AppendQuoted(nil, s), to)
		}
		return scalar.AppendMoment(b, seconds, nanoseconds)
	}
}

func mapIPv4(a *vector.Arena, v *vector.Vector) *vector.Vector {
	b := vector.NewBuilder(types.Of(types.IPv6), nil)
	address := [16]byte{10: 0xff, 11: 0xff}
	for _, n := range scalar.Numbers[uint32](a, v) {
		binary.BigEndian.PutUint32(address[12:], n)
		b.AppendBytes(address[:])
	}
	return b.Vector()
}

func (c caster) unmapIPv4(a *vector.Arena, v *vector.Vector) *vector.Vector {
	result, out := vector.Make[uint32](a, types.Of(types.IPv4), v.Len)
	for row := range out {
		if address, _ := netip.AddrFromSlice(v.Bytes(row)); address.Is4In6() || address.IsUnspecified() {
			out[row] = binary.BigEndian.Uint32(v.Bytes(row)[12:])
		} else {
			c.Fail(fault.CannotConvertType, "an IPv6 address is not in the block mapped to IPv4")
		}
	}
	return result
}
