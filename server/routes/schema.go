package routes

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"floegate/exec/types"
)

var deltaNames = map[types.Kind]string{
	types.Bool: "boolean", types.Int8: "byte", types.Int16: "short", types.Int32: "integer", types.Int64: "long",
	types.Float32: "float", types.Float64: "double", types.Date32: "date", types.DateTime64: "timestamp",
	types.String: "string", types.FixedString: "binary", types.Array: "array", types.Map: "map", types.Tuple: "struct",
}

func deltaName(t *types.Type) string {
	if name, known := deltaNames[t.Kind]; known {
		return name
	}
	if t.Kind == types.Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return t.NotNull().String()
}

// describe answers a schema route.
func (t *tableRoute) describe(ctx context.Context, call *request) (*reply, error) {
	s, err := t.current(ctx, call)
	if err != nil {
		return nil, err
	}
	shown, err := t.shown(s)
	if err != nil {
		return nil, err
	}
	type field struct {
		Name     string `json:"name"`
		Type     string `json:"type"`
		Nullable bool   `json:"nullable"`
	}
	fields := make([]field, len(shown))
	for i, index := range shown {
		f := s.Fields[index]
		fields[i] = field{f.Name, deltaName(f.Type), f.Type.Nullable || f.Type.IsContainer()}
	}
	data, err := json.Marshal(map[string][]field{"fields": fields})
	return &reply{version: strconv.FormatInt(s.Version, 10), data: data}, err
}
