package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// The kernels give the same text as the appenders, which a test checks. They avoid branches that depend on the values.

var integerKernels = [...]kernel{
	types.U8: fillIntegers[uint8], types.U16: fillIntegers[uint16], types.U32: fillIntegers[uint32], types.U64: fillIntegers[uint64],
	types.I8: fillIntegers[int8], types.I16: fillIntegers[int16], types.I32: fillIntegers[int32], types.I64: fillIntegers[int64],
}

// slots adds room for that many bytes a row, and returns where it starts.
func (c *Cells) slots(size int) (first int) {
	first = len(c.Text)
	c.Text = slices.Grow(c.Text, size*len(c.Starts))[:first+size*len(c.Starts)]
	return first
}

// fillIntegers writes each number with leading zeros into a slot, and starts its cell after them.
func fillIntegers[T types.Integer](c *Cells, _ *vector.Arena, v *vector.Vector) {
	values, starts, ends := vector.Values[T](v), c.Starts[:v.Len], c.Ends[:v.Len]
	if len(values) == 0 {
		return
	}
	if low, high := simd.MinMax(values); low >= 0 && uint64(high) < 1e8 {
		at := c.slots(8)
		for row, n := range values {
			digits := eightDigits(uint64(n))
			binary.LittleEndian.PutUint64(c.Text[at:], digits|zeros)
			starts[row], ends[row] = uint32(at+bits.TrailingZeros64(digits|1<<56)/8), uint32(at+8)
			at += 8
		}
		return
	}
	at := c.slots(24)
	for row, value := range values {
		negative := uint64(simd.Bit(value < 0))
		n := uint64(value) ^ -negative + negative
		top, middle, bottom := eightDigits(n/1e16), eightDigits(n/1e8%1e8), eightDigits(n%1e8)
		slot := c.Text[at : at+24]
		binary.LittleEndian.PutUint64(slot, top|zeros)
		binary.LittleEndian.PutUint64(slot[8:], middle|zeros)
		binary.LittleEndian.PutUint64(slot[16:], bottom|zeros)
		inTop, inMiddle, inBottom := bits.TrailingZeros64(top)/8, bits.TrailingZeros64(middle)/8, bits.TrailingZeros64(bottom|1<<56)/8
		leading := inTop + inTop/8*(inMiddle+inMiddle/8*inBottom)
		slot[leading-1] = '-'
		starts[row], ends[row] = uint32(at+leading)-uint32(negative), uint32(at+24)
		at += 24
	}
}

func boolKernel(value Appender) kernel {
	return func(c *Cells, _ *vector.Arena, v *vector.Vector) {
		var bounds [3]uint32
		for truth := range uint8(2) {
			bounds[truth] = uint32(len(c.Text))
			c.Text = value(c.Text, &vector.Vector{Data: []byte{truth}}, 0)
		}
		bounds[2] = uint32(len(c.Text))
		for row, truth := range v.Data[:v.Len] {
			c.Starts[row], c.Ends[row] = bounds[min(truth, 1)], bounds[min(truth, 1)+1]
		}
	}
}

// repeatKernel lets a row share the text of the one before it, as dates mostly can.
func repeatKernel(value Appender) kernel {
	return func(c *Cells, _ *vector.Arena, v *vector.Vector) {
		var start uint32
		var last int64
		for row := range c.Starts {
			if n := v.Int(row); n != last || row == 0 {
				start, last = uint32(len(c.Text)), n
				c.Text = value(c.Text, v, row)
			}
			c.Starts[row], c.Ends[row] = start, uint32(len(c.Text))
		}
	}
}

// momentKernel copies the text of the row before if both are in the same minute, and changes only the seconds. Every
// zone has been a whole number of minutes from UTC since 1972.
func momentKernel(t *types.Type, value Appender, quoted bool) kernel {
	const year1973 = 94_694_400
	unit := uint64(types.Pow10[t.Scale])
	tail := 2 + min(t.Scale, 1) + t.Scale + int(simd.Bit(quoted))
	return func(c *Cells, _ *vector.Arena, v *vector.Vector) {
		text, start := c.Text, 0
		var minute, span uint64 // the first tick of the last row's minute, and how many it has if it can be shared
		for row := range c.Starts {
			previous, ticks := start, v.Int(row)
			start = len(text)
			if within := uint64(ticks) - minute; within < span {
				text = simd.Append(text, text[:cap(text)], uint32(previous), uint32(start-tail))
				seconds := within / unit
				if text = append(text, byte('0'+seconds/10), byte('0'+seconds%10)); t.Scale > 0 {
					text = AppendPadded(append(text, '.'), within-seconds*unit, t.Scale)
				}
				if quoted {
					text = append(text, text[start])
				}
			} else {
				text = value(text, v, row)
				minute, span = uint64(ticks)-uint64(ticks)%(60*unit), 60*unit*uint64(simd.Bit(ticks/int64(unit) >= year1973))
			}
			c.Starts[row], c.Ends[row] = uint32(start), uint32(len(text))
		}
		c.Text = text
	}
}

func arrayKernel(t *types.Type, value Appender, style Style, options Options) func() kernel {
	inner, open, end := Quoted, "[", "]"
	switch style {
	case JSON:
		inner = JSON
	case CSV:
		open, end = `"[`, `]"`
	}
	writer := NewWriter(t.Elem(), inner, options)
	return func() kernel {
		column := writer.NewColumn(options.null(inner))
		return func(c *Cells, a *vector.Arena, v *vector.Vector) {
			text, elements := c.Text, column.Write(a, v.Children[0])
			if style == CSV && bytes.IndexByte(elements.Text, '"') >= 0 {
				c.fillEach(v, value)
				return
			}
			for row := range c.Starts {
				c.Starts[row] = uint32(len(text))
				text = append(append(text, open[0]), open[len(open)-1])[:len(text)+len(open)]
				for at := v.Offsets[row]; at < v.Offsets[row+1]; at++ {
					text = append(simd.Append(text, elements.Text, elements.Starts[at], elements.Ends[at]), ',')
				}
				text = text[:len(text)-int(simd.Bit(v.Offsets[row] < v.Offsets[row+1]))]
				text = append(append(text, end[0]), end[len(end)-1])[:len(text)+len(end)]
				c.Ends[row] = uint32(len(text))
			}
			c.Text = text
		}
	}
}
