package export

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/hashing"
	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const (
	nullPartition = "__HIVE_DEFAULT_PARTITION__"
	// partitionPlaceholder is where ClickHouse's INSERT ... PARTITION BY puts the value.
	partitionPlaceholder = "{_partition_id}"
)

// partitioner sends rows to Hive's folders. The key columns are in the folders' names, and not in the files.
type partitioner struct {
	Keys, Kept []int
	// Prefixes precede the keys' values.
	Prefixes []string
}

// newPartitioner takes a list of column names, and also returns the columns that are left.
func newPartitioner(list, template string, columns []types.Field) (p partitioner, kept []types.Field, _ error) {
	inName := strings.Contains(template, partitionPlaceholder)
	for _, name := range strings.FieldsFunc(strings.Trim(list, "[]()"), func(r rune) bool { return r == ',' }) {
		name = strings.Trim(name, " '`\"")
		at := slices.IndexFunc(columns, func(column types.Field) bool { return column.Name == name })
		if at < 0 || slices.Contains(p.Keys, at) {
			return p, nil, fault.BadArguments.Errorf("partition_by names %s twice, or the query has no such column", types.Quote(name))
		}
		prefix := string(appendFolderName(nil, []byte(name))) + "="
		if inName {
			prefix = ""
		}
		p.Keys, p.Prefixes = append(p.Keys, at), append(p.Prefixes, prefix)
	}
	for i, column := range columns {
		if !slices.Contains(p.Keys, i) {
			p.Kept, kept = append(p.Kept, i), append(kept, column)
		}
	}
	switch {
	case kept == nil:
		return p, nil, fault.BadArguments.Errorf("partition_by leaves no column for the files")
	case inName && len(p.Keys) != 1 || !inName && "{"+list+"}" == partitionPlaceholder:
		return p, nil, fault.BadArguments.Errorf("PARTITION BY and %s in the path need each other", partitionPlaceholder)
	}
	return p, kept, nil
}

// appendFolderName percent-encodes all that could lead out of a folder, or mean something to a glob or a URL.
func appendFolderName(out, value []byte) []byte {
	for i, c := range value {
		isWord := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.' && i > 0
		if isWord && (i > 0 || string(value) != nullPartition) {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return out
}

func (partitioner) path(template, partition string) string {
	if strings.Contains(template, partitionPlaceholder) {
		return strings.ReplaceAll(template, partitionPlaceholder, partition)
	}
	if folder, name := path.Split(template); partition != "" {
		return folder + partition + "/" + name
	}
	return template
}

// split returns one goroutine's entry point.
func (p partitioner) split(q *query.Context, add func(partition string, block vector.Block) error) vector.Emit {
	if p.Keys == nil {
		return func(block vector.Block) error { return add("", block) }
	}
	var arena vector.Arena
	var seen *hashing.Table
	var names []string
	return func(block vector.Block) error {
		arena.Reset()
		keys := block.Pick(p.Keys).Columns
		if seen == nil {
			keyTypes := make([]*types.Type, len(keys))
			for i, key := range keys {
				keyTypes[i] = key.Type
			}
			seen = hashing.New(keyTypes, nil)
		}
		ids := seen.Insert(&arena, keys)
		rows, offsets := hashing.Bucket(&arena, ids, seen.Len())
		names = append(names, make([]string, seen.Len()-len(names))...)
		for id := range names {
			own := rows[offsets[id]:offsets[id+1]]
			if len(own) == 0 {
				continue
			}
			if names[id] == "" {
				names[id] = p.name(q, keys, int(own[0]))
			}
			if err := add(names[id], block.Pick(p.Kept).Take(&arena, own)); err != nil {
				return err
			}
		}
		return nil
	}
}

func (p partitioner) name(q *query.Context, keys []*vector.Vector, row int) string {
	folders := make([]string, len(keys))
	for i, key := range keys {
		if folders[i] = p.Prefixes[i] + nullPartition; !key.IsNull(row) {
			folders[i] = string(appendFolderName([]byte(p.Prefixes[i]), []byte(text.Format(key, row, text.Raw, text.Options{Zone: q.Zone}))))
		}
	}
	return strings.Join(folders, "/")
}
