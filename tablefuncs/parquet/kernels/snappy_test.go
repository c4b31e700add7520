package kernels

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

// checkSnappy compares with the library, and makes sure that nothing is written past the output.
func checkSnappy(t *testing.T, block []byte) {
	size, header := binary.Uvarint(block)
	if header <= 0 || header > 5 || size > 1<<20 {
		return
	}
	want, err := snappy.DecodeStrict(nil, block)
	room := make([]byte, size+100)
	if ok := DecodeSnappy(room[:size], block[header:]); ok != (err == nil) || ok && !bytes.Equal(room[:size], want) {
		t.Fatalf("decoded: %v; the library says %v", ok, err)
	}
	if bytes.Count(room[size:], []byte{0}) != 100 {
		t.Fatal("wrote past the end")
	}
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		plain := []byte{1}
		for range r.IntN(400) {
			length, offset := 1+r.IntN([]int{8, 70, 2000}[r.IntN(21)/10]), 1+r.IntN(min(len(plain), []int{20, 70, 1 << 17}[r.IntN(3)]))
			for isNew := r.IntN(2) == 0; length > 0; length-- {
				if plain = append(plain, plain[len(plain)-offset]); isNew {
					plain[len(plain)-1] = byte(r.Uint32())
				}
			}
		}
		block := snappy.Encode(nil, plain)
		checkSnappy(t, block)
		checkSnappy(t, block[:r.IntN(len(block))])
		for range 5 {
			block[r.IntN(len(block))] = byte(r.Uint32())
			checkSnappy(t, block)
		}
	}
}
