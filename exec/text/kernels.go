package text

import (
	"bytes"
	"encoding/binary"
	"math"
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
	low, high := simd.MinMax(values)
	if low >= 0 && uint64(high) < 1e8 {
		at := c.slots(8)
		text := c.Text
		for row, n := range values {
			digits := eightDigits(uint64(n))
			binary.LittleEndian.PutUint64(text[at:], digits|zeros)
			starts[row], ends[row] = uint32(at+bits.TrailingZeros64(digits|1<<56)/8), uint32(at+8)
			at += 8
		}
		return
	}
	at := c.slots(24)
	text := c.Text
	for row, value := range values {
		negative := uint64(simd.Bit(value < 0))
		n := uint64(value) ^ -negative + negative
		top, middle, bottom := eightDigits(n/1e16), eightDigits(n/1e8%1e8), eightDigits(n%1e8)
		slot := text[at : at+24]
		binary.LittleEndian.PutUint64(slot, top|zeros)
		binary.LittleEndian.PutUint64(slot[8:], middle|zeros)
		binary.LittleEndian.PutUint64(slot[16:], bottom|zeros)
		inTop, inMiddle, inBottom := bits.TrailingZeros64(top)/8, bits.TrailingZeros64(middle)/8, bits.TrailingZeros64(bottom|1<<56)/8
		leading := inTop + inTop/8*(inMiddle+inMiddle/8*inBottom)
		starts[row], ends[row] = uint32(at+leading)-uint32(negative), uint32(at+24)
		at += 24
	}
	for row := 0; low < 0 && row < len(values); row++ {
		if values[row] < 0 {
			text[starts[row]] = '-'
		}
	}
}

// putDecimal fills a slot of 16 bytes with n / 10^scale, where n < 10^8 and 0 < scale < 8. The point has a fixed place.
func putDecimal(slot []byte, n uint64, scale, leastKept int) (start, end int) {
	digits, whole := eightDigits(n), 8-scale
	binary.LittleEndian.PutUint64(slot, (digits|zeros)<<(8*scale))
	binary.LittleEndian.PutUint64(slot[8:], (digits|zeros)>>(8*whole)<<8|'.')
	kept := max((bits.Len64(digits>>(8*whole))+7)/8, leastKept)
	return scale + bits.TrailingZeros64(digits|1<<(8*whole-8))/8, 8 + kept + min(kept, 1)
}

func (c *Cells) fillOne(v *vector.Vector, row int, value Appender) {
	if c.Starts[row] = uint32(len(c.Text)); v.Nulls == nil || v.Nulls[row] == 0 {
		c.Text = value(c.Text, v, row)
	}
	c.Ends[row] = uint32(len(c.Text))
}

func decimalKernel(scale int, trailingZeros bool, value Appender) kernel {
	leastKept := scale * int(simd.Bit(trailingZeros))
	return func(c *Cells, _ *vector.Arena, v *vector.Vector) {
		first := c.slots(16)
		for row, n := range vector.Values[uint64](v) {
			if at := first + 16*row; n < 1e8 && 0 < scale && scale < 8 {
				start, end := putDecimal(c.Text[at:at+16], n, scale, leastKept)
				c.Starts[row], c.Ends[row] = uint32(at+start), uint32(at+end)
			} else {
				c.fillOne(v, row, value)
			}
		}
	}
}

// floatKernel is quick for small numbers that were rounded, as scores and prices are.
func floatKernel(value Appender) kernel {
	return func(c *Cells, _ *vector.Arena, v *vector.Vector) {
		first := c.slots(16)
		for row, f := range vector.Values[float64](v) {
			if at, n := first+16*row, int64(f*1e4+0.5); uint64(n) < 1e8 && math.Float64bits(float64(n)/1e4) == math.Float64bits(f) {
				start, end := putDecimal(c.Text[at:at+16], uint64(n), 4, 0)
				c.Starts[row], c.Ends[row] = uint32(at+start), uint32(at+end)
			} else {
				c.fillOne(v, row, value)
			}
		}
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

// momentKernel copies the text of an earlier row if both are in the same minute, and changes only the seconds. Every
// zone has been a whole number of minutes from UTC since 1972.
func momentKernel(t *types.Type, value Appender, quoted bool) kernel {
	const year1973, slotSize = 94_694_400, 48
	unit := uint64(types.Pow10[t.Scale])
	tail := 2 + min(t.Scale, 1) + t.Scale + int(simd.Bit(quoted))
	return func(c *Cells, _ *vector.Arena, v *vector.Vector) {
		first := c.slots(slotSize)
		text, size := c.Text, 0
		var model [slotSize]byte
		var minute, span uint64 // the first tick of the model's minute, and how many it has if it can be shared
		for row := range c.Starts {
			at, ticks := first+slotSize*row, v.Int(row)
			slot := text[at : at+slotSize : at+slotSize]
			if within := uint64(ticks) - minute; within < span {
				*(*[slotSize]byte)(slot) = model
				seconds := within / unit
				rest := append(slot[:size-tail], byte('0'+seconds/10), byte('0'+seconds%10), '.')
				if t.Scale > 0 {
					AppendPadded(rest, within-seconds*unit, t.Scale)
				}
				if quoted {
					slot[size-1] = model[0]
				}
			} else {
				size = len(value(slot[:0], v, row))
				model = [slotSize]byte(slot)
				minute, span = uint64(ticks)-uint64(ticks)%(60*unit), 60*unit*uint64(simd.Bit(ticks/int64(unit) >= year1973))
			}
			c.Starts[row], c.Ends[row] = uint32(at), uint32(at+size)
		}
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
