package simd

import (
	"unsafe"

	"floegate/exec/types"
)

// Operator is an operation of arithmetic.
type Operator uint8

// The operators. Integers wrap.
const (
	Add Operator = iota
	Subtract
	Multiply
	Divide
)

// Combine sets out[i] to a[i] op b[i]. One side may be a single value that stands for every row.
func Combine[T types.Number](op Operator, out, a, b []T) {
	if twin, done := arithmeticTwin[T](op), bulk(len(out)); twin != nil && done > 0 {
		var lanes [4]T
		left, leftStep := operand(a, &lanes)
		right, rightStep := operand(b, &lanes)
		twin(first(out), left, right, done, leftStep, rightStep)
		out, a, b = out[done:], a[min(leftStep, 1)*done:], b[min(rightStep, 1)*done:]
	}
	switch {
	case len(a) < len(out):
		combineWithOne(op, out, b, a[0], true)
	case len(b) < len(out):
		combineWithOne(op, out, a, b[0], false)
	default:
		combineEach(op, out, a[:len(out)], b[:len(out)])
	}
}

func arithmeticTwin[T types.Number](op Operator) func(out, a, b unsafe.Pointer, n, aStep, bStep int) {
	switch any(T(0)).(type) {
	case float64:
		return [...]func(out, a, b unsafe.Pointer, n, aStep, bStep int){addFloat64, subtractFloat64, multiplyFloat64, divideFloat64}[op]
	case int64, uint64:
		return [...]func(out, a, b unsafe.Pointer, n, aStep, bStep int){add64, subtract64, multiply64, nil}[op]
	}
	return nil
}

// operand returns where a twin reads a side, and how many bytes it moves on each time.
func operand[T types.Number](values []T, lanes *[4]T) (_ unsafe.Pointer, step int) {
	if len(values) > 1 {
		return first(values), int(unsafe.Sizeof(*lanes))
	}
	*lanes = [4]T{values[0], values[0], values[0], values[0]}
	return unsafe.Pointer(lanes), 0
}

func combineEach[T types.Number](op Operator, out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	switch op {
	case Add:
		for i := range out {
			out[i] = a[i] + b[i]
		}
	case Subtract:
		for i := range out {
			out[i] = a[i] - b[i]
		}
	case Multiply:
		for i := range out {
			out[i] = a[i] * b[i]
		}
	case Divide:
		for i := range out {
			out[i] = a[i] / b[i]
		}
	}
}

func combineWithOne[T types.Number](op Operator, out, values []T, one T, oneFirst bool) {
	values = values[:len(out)]
	switch {
	case op == Subtract && oneFirst:
		for i := range out {
			out[i] = one - values[i]
		}
	case op == Subtract:
		one = -one
		fallthrough
	case op == Add:
		for i := range out {
			out[i] = values[i] + one
		}
	case op == Multiply:
		for i := range out {
			out[i] = values[i] * one
		}
	case oneFirst:
		for i := range out {
			out[i] = one / values[i]
		}
	default:
		for i := range out {
			out[i] = values[i] / one
		}
	}
}

// Blend sets out[i] to then[i] where the mask is set, and to otherwise[i] elsewhere.
func Blend[T types.Integer](out []T, mask []uint8, then, otherwise []T) {
	mask, then, otherwise = mask[:len(out)], then[:len(out)], otherwise[:len(out)]
	done := 0
	if width[T]() == 8 {
		if done = bulk(len(out)); done > 0 {
			blend64(first(out), first(then), first(otherwise), done, &mask[0])
		}
	}
	for i := done; i < len(out); i++ {
		out[i] = otherwise[i] ^ (then[i]^otherwise[i])&-T(mask[i])
	}
}
