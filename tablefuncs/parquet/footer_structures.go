package parquet

import "github.com/parquet-go/parquet-go/format"

// These are the parts of parquet.thrift that a reader needs. They tell an absent count from zero, and require nothing.

type optional[T any] struct {
	V     T
	Valid bool
}

type optionalText = optional[string]

// The ids of the members of unions.
const (
	millisUnit, microsUnit = 1, 2
	// splitBlocks, xxHash and uncompressedBits are the only kind of bloom filter that there is.
	splitBlocks, xxHash, uncompressedBits = 1, 1, 1
)

type fileMetaData struct {
	Schema       []schemaElement
	RowGroups    []rowGroup
	CreatedBy    string
	ColumnOrders []columnOrder
	Encrypted    bool
}

func (f *fileMetaData) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 2:
			readList(d, &f.Schema, (*schemaElement).unmarshal)
		case 4:
			readList(d, &f.RowGroups, (*rowGroup).unmarshal)
		case 6:
			d.text(&f.CreatedBy)
		case 7:
			readList(d, &f.ColumnOrders, (*columnOrder).unmarshal)
		case 8:
			f.Encrypted = d.marker()
		}
	})
}

type columnOrder struct {
	TypeDefined bool
	IEEETotal   bool
}

func (c *columnOrder) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			c.TypeDefined = d.marker()
		case 2:
			c.IEEETotal = d.marker()
		}
	})
}

type schemaElement struct {
	Type        optional[format.Type]
	TypeLength  int32
	Repetition  format.FieldRepetitionType
	Name        string
	NumChildren int32
	Converted   optional[int32]
	Scale       int32
	Precision   int32
	FieldID     optional[int32]
	Logical     logicalType
}

func (s *schemaElement) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			s.Type.Valid = readInt32(d, &s.Type.V)
		case 2:
			readInt32(d, &s.TypeLength)
		case 3:
			readInt32(d, &s.Repetition)
		case 4:
			d.text(&s.Name)
		case 5:
			readInt32(d, &s.NumChildren)
		case 6:
			s.Converted.Valid = readInt32(d, &s.Converted.V)
		case 7:
			readInt32(d, &s.Scale)
		case 8:
			readInt32(d, &s.Precision)
		case 9:
			s.FieldID.Valid = readInt32(d, &s.FieldID.V)
		case 10:
			s.Logical.unmarshal(d)
		}
	})
}

type logicalType struct {
	Map       bool
	List      bool
	Decimal   optional[decimalDigits]
	Date      bool
	Time      optional[timeType]
	Timestamp optional[timeType]
	Integer   optional[integerType]
	Null      bool
	UUID      bool
	Float16   bool
	Variant   bool
}

func (l *logicalType) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 2:
			l.Map = d.marker()
		case 3:
			l.List = d.marker()
		case 5:
			l.Decimal.Valid = l.Decimal.V.unmarshal(d)
		case 6:
			l.Date = d.marker()
		case 7:
			l.Time.Valid = l.Time.V.unmarshal(d)
		case 8:
			l.Timestamp.Valid = l.Timestamp.V.unmarshal(d)
		case 10:
			l.Integer.Valid = l.Integer.V.unmarshal(d)
		case 11:
			l.Null = d.marker()
		case 14:
			l.UUID = d.marker()
		case 15:
			l.Float16 = d.marker()
		case 16:
			l.Variant = d.marker()
		}
	})
}

type decimalDigits struct {
	Scale     int32
	Precision int32
}

func (h *decimalDigits) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			readInt32(d, &h.Scale)
		case 2:
			readInt32(d, &h.Precision)
		}
	})
}

type integerType struct {
	BitWidth int8
	IsSigned bool
}

func (i *integerType) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			d.int8(&i.BitWidth)
		case 2:
			d.bool(&i.IsSigned)
		}
	})
}

type timeType struct {
	Unit int
}

func (t *timeType) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		if id == 2 {
			t.Unit = d.union()
		}
	})
}

type rowGroup struct {
	Columns []columnChunk
	NumRows int64
}

func (r *rowGroup) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			readList(d, &r.Columns, (*columnChunk).unmarshal)
		case 3:
			d.int64(&r.NumRows)
		}
	})
}

type columnChunk struct {
	FilePath          string
	Meta              columnMetaData
	OffsetIndexOffset int64
	OffsetIndexLength int32
	ColumnIndexOffset int64
	ColumnIndexLength int32
}

func (c *columnChunk) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			d.text(&c.FilePath)
		case 3:
			c.Meta.unmarshal(d)
		case 4:
			d.int64(&c.OffsetIndexOffset)
		case 5:
			readInt32(d, &c.OffsetIndexLength)
		case 6:
			d.int64(&c.ColumnIndexOffset)
		case 7:
			readInt32(d, &c.ColumnIndexLength)
		}
	})
}

type columnMetaData struct {
	Codec                format.CompressionCodec
	NumValues            int64
	UncompressedSize     int64
	CompressedSize       int64
	DataPageOffset       int64
	DictionaryPageOffset int64
	Statistics           statistics
	EncodingStats        []encodingStats
	BloomFilterOffset    int64
}

func (c *columnMetaData) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 4:
			readInt32(d, &c.Codec)
		case 5:
			d.int64(&c.NumValues)
		case 6:
			d.int64(&c.UncompressedSize)
		case 7:
			d.int64(&c.CompressedSize)
		case 9:
			d.int64(&c.DataPageOffset)
		case 11:
			d.int64(&c.DictionaryPageOffset)
		case 12:
			c.Statistics.unmarshal(d)
		case 13:
			readList(d, &c.EncodingStats, (*encodingStats).unmarshal)
		case 14:
			d.int64(&c.BloomFilterOffset)
		}
	})
}

type encodingStats struct {
	PageType format.PageType
	Encoding format.Encoding
}

func (e *encodingStats) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			readInt32(d, &e.PageType)
		case 2:
			readInt32(d, &e.Encoding)
		}
	})
}

type statistics struct {
	LegacyMax optional[string]
	LegacyMin optional[string]
	NullCount optional[int64]
	Max       optional[string]
	Min       optional[string]
	MaxExact  optional[bool]
	MinExact  optional[bool]
	NaNCount  optional[int64]
}

func (s *statistics) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			s.LegacyMax.Valid = d.text(&s.LegacyMax.V)
		case 2:
			s.LegacyMin.Valid = d.text(&s.LegacyMin.V)
		case 3:
			s.NullCount.Valid = d.int64(&s.NullCount.V)
		case 5:
			s.Max.Valid = d.text(&s.Max.V)
		case 6:
			s.Min.Valid = d.text(&s.Min.V)
		case 7:
			s.MaxExact.Valid = d.bool(&s.MaxExact.V)
		case 8:
			s.MinExact.Valid = d.bool(&s.MinExact.V)
		case 9:
			s.NaNCount.Valid = d.int64(&s.NaNCount.V)
		}
	})
}

type offsetIndex struct {
	Pages []pageLocation
}

func (o *offsetIndex) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		if id == 1 {
			readList(d, &o.Pages, (*pageLocation).unmarshal)
		}
	})
}

type pageLocation struct {
	Offset             int64
	CompressedPageSize int32
	FirstRowIndex      int64
}

func (p *pageLocation) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			d.int64(&p.Offset)
		case 2:
			readInt32(d, &p.CompressedPageSize)
		case 3:
			d.int64(&p.FirstRowIndex)
		}
	})
}

type columnIndex struct {
	NullPages  []bool
	Min        []string
	Max        []string
	NullCounts []int64
}

func (c *columnIndex) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			readValues(d, &c.NullPages, d.bool)
		case 2:
			readValues(d, &c.Min, d.text)
		case 3:
			readValues(d, &c.Max, d.text)
		case 5:
			readValues(d, &c.NullCounts, d.int64)
		}
	})
}

type bloomHeader struct {
	NumBytes    int32
	Algorithm   int
	Hash        int
	Compression int
}

func (b *bloomHeader) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			readInt32(d, &b.NumBytes)
		case 2:
			b.Algorithm = d.union()
		case 3:
			b.Hash = d.union()
		case 4:
			b.Compression = d.union()
		}
	})
}
