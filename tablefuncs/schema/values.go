package schema

import (
	"encoding/binary"

	"floegate/exec/types"
	"floegate/exec/vector"
)

// BigEndian reads a two's complement integer of any length, as Parquet, Avro and Iceberg store decimals.
func BigEndian(stored []byte) types.Int128 {
	var wide [16]byte
	if len(stored) > 0 && stored[0] >= 0x80 {
		binary.BigEndian.PutUint64(wide[:], ^uint64(0))
		binary.BigEndian.PutUint64(wide[8:], ^uint64(0))
	}
	stored = stored[max(len(stored)-len(wide), 0):]
	copy(wide[len(wide)-len(stored):], stored)
	return types.Int128{Hi: int64(binary.BigEndian.Uint64(wide[:])), Lo: binary.BigEndian.Uint64(wide[8:])}
}

// AppendUnscaled adds a stored integer to a builder of any integer or decimal layout.
func AppendUnscaled(b *vector.Builder, n types.Int128) {
	if b.Type().Layout() == types.I128 {
		vector.Append(b, n)
	} else {
		b.AppendInt(int64(n.Lo))
	}
}

// AppendFloat adds a value to a builder of either float layout.
func AppendFloat(b *vector.Builder, f float64) {
	if b.Type().Kind == types.Float32 {
		vector.Append(b, float32(f))
	} else {
		vector.Append(b, f)
	}
}

// SwapUUID turns a UUID's 16 bytes in network order into those that a vector holds.
func SwapUUID(network []byte) (stored [16]byte) {
	copy(stored[:8], network[8:16])
	copy(stored[8:], network[:8])
	return stored
}
