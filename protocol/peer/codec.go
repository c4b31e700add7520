package peer

import (
	"encoding/binary"
	"fmt"
	"io"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"

	"floegate/exec/memory"
)

// frame is the two fields of a FlightData that nodes use.
type frame struct {
	metadata, body []byte
	// shared keeps the body from being recycled once it is sent.
	shared bool
}

// Their numbers in Flight.proto.
const metadataField, bodyField = 3, 1000

// frameCodec writes a frame as protobuf does a FlightData, but keeps its body in the engine's pool of buffers. The
// generated code would copy it twice more, and leave each copy to the collector.
type frameCodec struct{ encoding.CodecV2 }

var codec = frameCodec{encoding.GetCodecV2(proto.Name)}

func (c frameCodec) Marshal(message any) (mem.BufferSlice, error) {
	f, isFrame := message.(*frame)
	if !isFrame {
		return c.CodecV2.Marshal(message)
	}
	head := protowire.AppendBytes(protowire.AppendTag(nil, metadataField, protowire.BytesType), f.metadata)
	head = protowire.AppendVarint(protowire.AppendTag(head, bodyField, protowire.BytesType), uint64(len(f.body)))
	if f.shared {
		return mem.BufferSlice{mem.SliceBuffer(head), mem.SliceBuffer(f.body)}, nil
	}
	return mem.BufferSlice{mem.SliceBuffer(head), mem.NewBuffer(&f.body, enginePool{})}, nil
}

func (c frameCodec) Unmarshal(data mem.BufferSlice, message any) (err error) {
	f, isFrame := message.(*frame)
	if !isFrame {
		return c.CodecV2.Unmarshal(data, message)
	}
	in := data.Reader()
	defer in.Close()
	if f.metadata, err = readField(in, metadataField); err == nil {
		f.body, err = readField(in, bodyField)
	}
	return err
}

func readField(in *mem.Reader, number protowire.Number) ([]byte, error) {
	tag, _ := binary.ReadUvarint(in) // whose failure leaves another tag, or fails the next read
	size, err := binary.ReadUvarint(in)
	if err != nil || tag != protowire.EncodeTag(number, protowire.BytesType) || size > uint64(in.Remaining()) {
		return nil, fmt.Errorf("field %d of a message is missing", number)
	}
	value := memory.Take(int(size))
	_, err = io.ReadFull(in, value)
	return value, err
}

type enginePool struct{}

func (enginePool) Get(size int) *[]byte { return new(memory.Take(size)) }
func (enginePool) Put(buffer *[]byte)   { memory.Recycle(*buffer) }
