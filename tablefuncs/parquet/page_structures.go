package parquet

import "github.com/parquet-go/parquet-go/format"

type pageHeader struct {
	Type             format.PageType
	UncompressedSize int32
	CompressedSize   int32
	CRC              optional[int32]
	V1               dataPageHeader
	Dictionary       dictionaryHeader
	V2               dataPageHeaderV2
}

func (p *pageHeader) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			readInt32(d, &p.Type)
		case 2:
			readInt32(d, &p.UncompressedSize)
		case 3:
			readInt32(d, &p.CompressedSize)
		case 4:
			p.CRC.Valid = readInt32(d, &p.CRC.V)
		case 5:
			p.V1.unmarshal(d)
		case 7:
			p.Dictionary.unmarshal(d)
		case 8:
			p.V2.unmarshal(d)
		}
	})
}

type dataPageHeader struct {
	NumValues          int32
	Encoding           format.Encoding
	DefinitionEncoding format.Encoding
	RepetitionEncoding format.Encoding
	Statistics         statistics
}

func (h *dataPageHeader) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			readInt32(d, &h.NumValues)
		case 2:
			readInt32(d, &h.Encoding)
		case 3:
			readInt32(d, &h.DefinitionEncoding)
		case 4:
			readInt32(d, &h.RepetitionEncoding)
		case 5:
			h.Statistics.unmarshal(d)
		}
	})
}

type dictionaryHeader struct {
	NumValues int32
}

func (h *dictionaryHeader) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		if id == 1 {
			readInt32(d, &h.NumValues)
		}
	})
}

type dataPageHeaderV2 struct {
	NumValues        int32
	Encoding         format.Encoding
	DefinitionLength int32
	RepetitionLength int32
	IsCompressed     optional[bool]
	Statistics       statistics
}

func (h *dataPageHeaderV2) unmarshal(d *decoder) bool {
	return d.structure(func(id int) {
		switch id {
		case 1:
			readInt32(d, &h.NumValues)
		case 4:
			readInt32(d, &h.Encoding)
		case 5:
			readInt32(d, &h.DefinitionLength)
		case 6:
			readInt32(d, &h.RepetitionLength)
		case 7:
			h.IsCompressed.Valid = d.bool(&h.IsCompressed.V)
		case 8:
			h.Statistics.unmarshal(d)
		}
	})
}
