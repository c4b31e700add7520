package parquet

import (
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the parts of parquet.thrift that a reader needs. Unlike the library's own, they tell an absent count from
// zero, require nothing, and pass over union members that they do not know.

type fileMetaData struct {
	Schema       []schemaElement     `thrift:"2"`
	RowGroups    []rowGroup          `thrift:"4"`
	CreatedBy    string              `thrift:"6"`
	ColumnOrders []columnOrder       `thrift:"7"`
	Encryption   thrift.Null[marker] `thrift:"8"`
}

// marker is a structure of which only the presence matters.
type marker struct{}

type columnOrder struct {
	TypeDefined thrift.Null[marker] `thrift:"1"`
	IEEETotal   thrift.Null[marker] `thrift:"2"`
}

type schemaElement struct {
	Type        thrift.Null[format.Type]   `thrift:"1"`
	TypeLength  int32                      `thrift:"2"`
	Repetition  format.FieldRepetitionType `thrift:"3"`
	Name        string                     `thrift:"4"`
	NumChildren int32                      `thrift:"5"`
	Converted   thrift.Null[int32]         `thrift:"6"`
	Scale       int32                      `thrift:"7"`
	Precision   int32                      `thrift:"8"`
	FieldID     thrift.Null[int32]         `thrift:"9"`
	Logical     thrift.Null[logicalType]   `thrift:"10"`
}

type logicalType struct {
	Map       thrift.Null[marker]             `thrift:"2"`
	List      thrift.Null[marker]             `thrift:"3"`
	Decimal   thrift.Null[format.DecimalType] `thrift:"5"`
	Date      thrift.Null[marker]             `thrift:"6"`
	Time      thrift.Null[timeType]           `thrift:"7"`
	Timestamp thrift.Null[timeType]           `thrift:"8"`
	Integer   thrift.Null[format.IntType]     `thrift:"10"`
	Null      thrift.Null[marker]             `thrift:"11"`
	UUID      thrift.Null[marker]             `thrift:"14"`
	Float16   thrift.Null[marker]             `thrift:"15"`
	Variant   thrift.Null[marker]             `thrift:"16"`
}

type timeType struct {
	Unit struct {
		Millis thrift.Null[marker] `thrift:"1"`
		Micros thrift.Null[marker] `thrift:"2"`
	} `thrift:"2"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1"`
	NumRows int64         `thrift:"3"`
}

type columnChunk struct {
	FilePath          string         `thrift:"1"`
	Meta              columnMetaData `thrift:"3"`
	OffsetIndexOffset int64          `thrift:"4"`
	OffsetIndexLength int32          `thrift:"5"`
	ColumnIndexOffset int64          `thrift:"6"`
	ColumnIndexLength int32          `thrift:"7"`
}

type columnMetaData struct {
	Codec                format.CompressionCodec `thrift:"4"`
	NumValues            int64                   `thrift:"5"`
	UncompressedSize     int64                   `thrift:"6"`
	CompressedSize       int64                   `thrift:"7"`
	DataPageOffset       int64                   `thrift:"9"`
	DictionaryPageOffset int64                   `thrift:"11"`
	Statistics           statistics              `thrift:"12"`
	EncodingStats        []encodingStats         `thrift:"13"`
	BloomFilterOffset    int64                   `thrift:"14"`
}

type encodingStats struct {
	PageType format.PageType `thrift:"1"`
	Encoding format.Encoding `thrift:"2"`
}

type optionalText = thrift.Null[string]

type statistics struct {
	LegacyMax optionalText       `thrift:"1"`
	LegacyMin optionalText       `thrift:"2"`
	NullCount thrift.Null[int64] `thrift:"3"`
	Max       optionalText       `thrift:"5"`
	Min       optionalText       `thrift:"6"`
	MaxExact  thrift.Null[bool]  `thrift:"7"`
	MinExact  thrift.Null[bool]  `thrift:"8"`
	NaNCount  thrift.Null[int64] `thrift:"9"`
}

type pageHeader struct {
	Type             format.PageType    `thrift:"1"`
	UncompressedSize int32              `thrift:"2"`
	CompressedSize   int32              `thrift:"3"`
	CRC              thrift.Null[int32] `thrift:"4"`
	V1               struct {
		NumValues          int32           `thrift:"1"`
		Encoding           format.Encoding `thrift:"2"`
		DefinitionEncoding format.Encoding `thrift:"3"`
		RepetitionEncoding format.Encoding `thrift:"4"`
		Statistics         statistics      `thrift:"5"`
	} `thrift:"5"`
	Dictionary struct {
		NumValues int32 `thrift:"1"`
	} `thrift:"7"`
	V2 struct {
		NumValues        int32             `thrift:"1"`
		Encoding         format.Encoding   `thrift:"4"`
		DefinitionLength int32             `thrift:"5"`
		RepetitionLength int32             `thrift:"6"`
		IsCompressed     thrift.Null[bool] `thrift:"7"`
		Statistics       statistics        `thrift:"8"`
	} `thrift:"8"`
}

type offsetIndex struct {
	Pages []format.PageLocation `thrift:"1"`
}

type columnIndex struct {
	NullPages  []bool   `thrift:"1"`
	Min        []string `thrift:"2"`
	Max        []string `thrift:"3"`
	NullCounts []int64  `thrift:"5"`
}

type bloomHeader struct {
	NumBytes    int32       `thrift:"1"`
	Algorithm   firstChoice `thrift:"2"`
	Hash        firstChoice `thrift:"3"`
	Compression firstChoice `thrift:"4"`
}

// firstChoice is a union of which only the first member is understood.
type firstChoice struct {
	Chosen thrift.Null[marker] `thrift:"1"`
}

type thriftReader = thrift.Reader

// boundedReader refuses a list longer than its input could hold, before memory is allocated for it.
type boundedReader struct {
	thriftReader
	size int
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if int(list.Size) > r.size {
		return thrift.List{}, io.ErrUnexpectedEOF
	}
	return list, err
}

// Discard is how the library skips a field. Without it, it would skip in a copy of the input.
func (r boundedReader) Discard(n int) (int, error) {
	return r.thriftReader.(interface{ Discard(int) (int, error) }).Discard(n)
}

// decodeThrift fills a structure, whose strings then share data, and returns how many bytes it took.
func decodeThrift[T any](data []byte, into *T) (int, error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err := thrift.NewDecoder(boundedReader{reader, len(data)}).Decode(into)
	return reader.BytesRead(), err
}
