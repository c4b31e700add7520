package parquet

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"
)

// decoder reads Thrift's compact protocol. Libraries do so by reflection, which made footers and page headers most of
// the cost of wide tables and small files. Malformed input makes it panic, and decodeThrift recovers.
type decoder struct {
	data      []byte
	at, depth int
	// next is the kind of the value at hand. A reader of another kind leaves it there, to be skipped.
	next thriftKind
}

type thriftKind uint8

const (
	nothingKind thriftKind = iota
	trueKind
	falseKind
	int8Kind
	int16Kind
	int32Kind
	int64Kind
	doubleKind
	binaryKind
	listKind
	setKind
	mapKind
	structKind
	uuidKind
)

const deepestThrift = 32

var errThrift = errors.New("it is malformed or cut short")

// decodeThrift reads a structure, whose strings then share data, and returns how many bytes it took.
func decodeThrift(data []byte, into interface{ unmarshal(*decoder) bool }) (length int, err error) {
	defer func() {
		if recover() != nil {
			err = errThrift
		}
	}()
	d := &decoder{data: slices.Clip(data), next: structKind}
	into.unmarshal(d)
	return d.at, nil
}

func (d *decoder) byte() byte {
	d.at++
	return d.data[d.at-1]
}

func (d *decoder) bytes(count uint64) []byte {
	taken := d.data[d.at:][:count]
	d.at += len(taken)
	return taken
}

func (d *decoder) unsigned() uint64 {
	n, size := binary.Uvarint(d.data[d.at:])
	if size <= 0 {
		panic(errThrift)
	}
	d.at += size
	return n
}

func (d *decoder) signed() int64 {
	n := d.unsigned()
	return int64(n>>1) ^ -int64(n&1)
}

func (d *decoder) take(kind thriftKind) bool {
	if d.next != kind {
		return false
	}
	d.next = nothingKind
	return true
}

// Each of these readers reports whether the value was of its kind.

func readInt32[T ~int32](d *decoder, into *T) (ok bool) {
	if ok = d.take(int32Kind); ok {
		*into = T(d.signed())
	}
	return ok
}

func (d *decoder) int64(into *int64) (ok bool) {
	if ok = d.take(int64Kind); ok {
		*into = d.signed()
	}
	return ok
}

func (d *decoder) int8(into *int8) (ok bool) {
	if ok = d.take(int8Kind); ok {
		*into = int8(d.byte())
	}
	return ok
}

func (d *decoder) bool(into *bool) bool {
	*into = d.take(trueKind)
	return *into || d.take(falseKind)
}

func (d *decoder) text(into *string) (ok bool) {
	if ok = d.take(binaryKind); ok {
		text := d.bytes(d.unsigned())
		*into = unsafe.String(unsafe.SliceData(text), len(text))
	}
	return ok
}

// marker passes a structure of which only the presence matters.
func (d *decoder) marker() bool { return d.structure(func(int) {}) }

// union returns the id of the member that is set, or 0.
func (d *decoder) union() (member int) {
	d.structure(func(id int) { member = id })
	return member
}

// structure calls field for each one, and skips those that it does not read.
func (d *decoder) structure(field func(id int)) bool {
	if !d.take(structKind) {
		return false
	}
	d.descend()
	for id, header := 0, d.byte(); header&15 != 0; header = d.byte() {
		if id += int(header >> 4); header>>4 == 0 {
			id = int(d.signed())
		}
		d.next = thriftKind(header & 15)
		if field(id); d.next != nothingKind {
			d.skip()
		}
	}
	d.depth--
	return true
}

func (d *decoder) descend() {
	if d.depth++; d.depth > deepestThrift {
		panic(errThrift)
	}
}

// elements calls element for each one of a list or a set, with how many are left.
func (d *decoder) elements(element func(left uint64)) {
	if !d.take(listKind) && !d.take(setKind) {
		return
	}
	header := d.byte()
	count := uint64(header >> 4)
	if count == 15 {
		count = d.unsigned()
	}
	for d.descend(); count > 0; count-- {
		d.startElement(header & 15)
		element(count)
		d.skip()
	}
	d.depth--
}

// startElement differs from the start of a field for a Boolean, which here takes a byte.
func (d *decoder) startElement(kind byte) {
	switch d.next = thriftKind(kind); {
	case d.next == nothingKind:
		panic(errThrift)
	case d.next > falseKind:
	case d.byte() == 1:
		d.next = trueKind
	default:
		d.next = falseKind
	}
}

func readList[T any](d *decoder, into *[]T, read func(*T, *decoder) bool) {
	const mostTrusted = 1024 // of a length that the input has yet to bear out
	d.elements(func(left uint64) {
		at := len(*into)
		if at == cap(*into) {
			*into = slices.Grow(*into, int(min(left, uint64(at+mostTrusted))))
		}
		*into = (*into)[:at+1]
		if !read(&(*into)[at], d) {
			panic(errThrift)
		}
	})
}

func readValues[T bool | int64 | string](d *decoder, into *[]T, read func(*T) bool) {
	readList(d, into, func(value *T, _ *decoder) bool { return read(value) })
}

func (d *decoder) skip() {
	switch d.next {
	case nothingKind, trueKind, falseKind:
	case int8Kind:
		d.byte()
	case int16Kind, int32Kind, int64Kind:
		d.unsigned()
	case doubleKind:
		d.bytes(8)
	case uuidKind:
		d.bytes(16)
	case binaryKind:
		d.bytes(d.unsigned())
	case listKind, setKind:
		d.elements(func(uint64) {})
	case structKind:
		d.marker()
	case mapKind:
		d.skipMap()
	default:
		panic(errThrift)
	}
	d.next = nothingKind
}

func (d *decoder) skipMap() {
	count := d.unsigned()
	if count == 0 {
		return
	}
	kinds := d.byte()
	for d.descend(); count > 0; count-- {
		for _, kind := range []byte{kinds >> 4, kinds & 15} {
			d.startElement(kind)
			d.skip()
		}
	}
	d.depth--
}
