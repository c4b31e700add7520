package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
)

// action is a line of a commit, or a row of a checkpoint.
type action struct {
	Add      *fileAction `json:"add"`
	Remove   *fileAction `json:"remove"`
	Metadata *metadata   `json:"metaData"`
	Protocol *protocol   `json:"protocol"`
	Sidecar  *fileAction `json:"sidecar"`
	Change   *fileAction `json:"cdc"`
	Commit   struct {
		Time int64 `json:"inCommitTimestamp"`
	} `json:"commitInfo"`
}

type fileAction struct {
	Path      string            `json:"path"`
	Size      int64             `json:"size"`
	Partition map[string]string `json:"partitionValues"`
	Stats     string            `json:"stats"`
	// ParsedStats is what a checkpoint may have in place of Stats.
	ParsedStats json.RawMessage `json:"stats_parsed"`
	Vector      deletionVector  `json:"deletionVector"`
}

type deletionVector struct {
	Storage     string `json:"storageType"`
	Address     string `json:"pathOrInlineDv"`
	Offset      int64  `json:"offset"`
	Size        int64  `json:"sizeInBytes"`
	Cardinality int64  `json:"cardinality"`
}

// fileKey tells apart the logical files of the protocol's reconciliation.
type fileKey struct {
	path, vector string
	offset       int64
}

func (f *fileAction) key() fileKey {
	return fileKey{unescape(f.Path), f.Vector.Storage + f.Vector.Address, f.Vector.Offset}
}

type metadata struct {
	ID               string            `json:"id"`
	Created          int64             `json:"createdTime"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
}

type protocol struct {
	ReaderVersion  int      `json:"minReaderVersion"`
	Features       []string `json:"readerFeatures"`
	WriterVersion  int      `json:"minWriterVersion"`
	WriterFeatures []string `json:"writerFeatures"`
}

// actions is the content of one file of the log.
type actions struct {
	adds, removes, changes, sidecars []*fileAction
	metadata                         *metadata
	protocol                         *protocol
	time                             int64
	size                             int
}

func (a *actions) Size() int { return a.size }

// decode adds actions from JSON. A checkpoint's row has every kind, all but one of them empty.
func (a *actions) decode(data []byte) error {
	a.size += 2 * len(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		var next action
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		keep := func(list *[]*fileAction, file *fileAction) {
			if file != nil && file.Path != "" {
				if file.Stats == "" {
					file.Stats = string(file.ParsedStats)
				}
				file.ParsedStats = nil
				*list = append(*list, file)
			}
		}
		keep(&a.adds, next.Add)
		keep(&a.removes, next.Remove)
		keep(&a.changes, next.Change)
		keep(&a.sidecars, next.Sidecar)
		if next.Metadata != nil && next.Metadata.Schema != "" {
			a.metadata = next.Metadata
		}
		if next.Protocol != nil && next.Protocol.ReaderVersion > 0 {
			a.protocol = next.Protocol
		}
		a.time = max(a.time, next.Commit.Time)
	}
}

func (t *table) loadActions(ctx context.Context, object storage.Object) (_ *actions, err error) {
	if object, err = t.identify(ctx, object); err != nil {
		return nil, err
	}
	key := cache.Key{Scope: t.Identity(), Kind: "delta actions", Name: object.Path + "\x00" + object.Version}
	if t.wantsRemoves {
		key.Kind += " with removes"
	}
	return cache.Load(ctx, cache.Of(ctx).Metadata, key, func() (*actions, error) {
		all := new(actions)
		if strings.HasSuffix(object.Path, ".parquet") {
			return all, t.readCheckpoint(ctx, object, all)
		}
		data, err := storage.ReadListed(ctx, t.Location, object)
		if err != nil {
			return nil, err
		}
		if err := all.decode(data); err != nil {
			return nil, invalid("cannot parse %s: %w", t.At(object.Path), err)
		}
		return all, nil
	})
}

// checkpointFields are the parts of each action that a reader needs. The first is NULL only in the rows of other
// actions. A checkpoint's removes are only for vacuuming.
var checkpointFields = map[string][]string{
	"add":      {"path", "size", "partitionValues", "stats", "stats_parsed", "deletionVector"},
	"metaData": {"id", "createdTime", "schemaString", "partitionColumns", "configuration"},
	"protocol": {"minReaderVersion", "readerFeatures", "minWriterVersion", "writerFeatures"},
	"sidecar":  {"path"},
}

// readCheckpoint turns each action into JSON, so that it is understood in one place whatever its file's format.
func (t *table) readCheckpoint(ctx context.Context, object storage.Object, into *actions) error {
	reader, file := scan.Reader{Location: t.Location}, scan.File{Place: scan.Place{Object: object}}
	footer, err := reader.OpenFooter(ctx, file.Place)
	if err != nil {
		return err
	}
	var fields []*schema.Field
	var appenders []text.Appender
	for _, stored := range footer.Fields() {
		wanted := checkpointFields[stored.Name]
		if stored.Name == "remove" && t.wantsRemoves {
			wanted = []string{"path", "deletionVector"}
		}
		parts := slices.DeleteFunc(stored.Fields, func(f *schema.Field) bool { return !slices.Contains(wanted, f.Name) || f.Unsupported != "" })
		if len(parts) == 0 {
			continue
		}
		slices.SortFunc(parts, func(a, b *schema.Field) int { return slices.Index(wanted, a.Name) - slices.Index(wanted, b.Name) })
		stored.Nest(types.Tuple, parts...)
		fields, appenders = append(fields, stored), append(appenders, text.NewAppender(stored.Type, text.JSON, text.Options{}))
	}
	var lines []byte
	return reader.ReadAll(ctx, t.q, file, fields, func(block vector.Block) error {
		lines = lines[:0]
		for i, column := range block.Columns {
			for row := range block.Rows {
				if column.Children[0].IsNull(row) {
					continue
				}
				lines = append(append(append(lines, `{"`...), fields[i].Name...), `":`...)
				lines = append(appenders[i](lines, column, row), '}')
			}
		}
		return into.decode(lines)
	})
}
