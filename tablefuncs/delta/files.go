package delta

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"floegate/exec/fault"
	"floegate/exec/text"
	"floegate/exec/vector"
	"floegate/tablefuncs/prune"
	"floegate/tablefuncs/scan"
	"floegate/tablefuncs/schema"
	"floegate/tablefuncs/storage"
)

// snapshot is one version of a table. It implements scan.Files.
type snapshot struct {
	root        storage.Location
	generation  string
	metadata    *metadata
	protocol    *protocol
	fields      []*schema.Field
	isPartition []bool
	// isBinary tells binary fields from strings, at any depth.
	isBinary map[*schema.Field]bool
	files    []*fileAction
	// fileRows is negative for a file without statistics.
	fileRows []int64
	rows     int64
	bounds   prune.Memo[*schema.Field]
}

func (s *snapshot) Size() int {
	size := 200 * len(s.fields)
	for _, file := range s.files {
		size += 400 + len(file.Path) + 2*len(file.Stats)
	}
	return size
}

func (s *snapshot) Len() int { return len(s.files) }

// unescape decodes a path of the log, which is a URI.
func unescape(path string) string {
	if decoded, err := url.PathUnescape(path); err == nil {
		return decoded
	}
	return path
}

func (s *snapshot) resolve(uri string) (place scan.Place, err error) {
	bucket, path := storage.SplitURI(uri)
	path = unescape(path)
	isRelative := storage.KindOf(uri) == storage.Local && !strings.HasPrefix(path, "/")
	switch {
	case isRelative && !slices.Contains(strings.Split(path, "/"), ".."):
		place.Path = storage.Join(s.root.Path, path)
	case !isRelative && s.root.Reaches(uri): // as in a shallow clone
		if place.Path = path; bucket != s.root.Bucket {
			place.Bucket = bucket
		}
	default:
		err = fault.PathAccessDenied.Errorf("file %s lies outside the table and its storage", path)
	}
	return place, err
}

func (s *snapshot) Place(file int) (scan.Place, error) {
	place, err := s.resolve(s.files[file].Path)
	place.Size = s.files[file].Size
	return place, err
}

func (s *snapshot) Describe(_ context.Context, i int, columns []int) (file scan.File, err error) {
	add := s.files[i]
	if file.Place, err = s.Place(i); err != nil {
		return file, err
	}
	file.Rows, file.Constants = s.fileRows[i], map[int]*vector.Vector{}
	for _, column := range columns {
		if s.isPartition[column] {
			value := vector.NewBuilder(s.fields[column].Type, nil)
			if err := s.appendPartition(value, add, column); err != nil {
				return file, invalid("file %s has a bad value for partition column %s: %w", add.Path, s.fields[column].Name, err)
			}
			file.Constants[column] = value.Vector()
		}
	}
	if add.Vector.Storage != "" {
		file.Deletes.Vector, err = s.locateVector(add.Vector)
	}
	return file, err
}

// inUTC is how the log's text is read. A time without an offset was in the writer's zone, which is not recorded.
var inUTC = text.Options{Zone: time.UTC, AnyYear: true}

// escapedBytes is how delta-rs spells a binary partition value. Spark writes the bytes themselves.
var escapedBytes = regexp.MustCompile(`^(\\u00[0-9A-F]{2})+$`)

func (s *snapshot) appendPartition(b *vector.Builder, add *fileAction, column int) error {
	name := s.fields[column].Stored[0]
	value, found := add.Partition[name]
	for key, other := range add.Partition {
		if !found && strings.EqualFold(key, name) {
			value = other
		}
	}
	if value == "" {
		b.AppendDefault()
		return nil
	}
	if s.isBinary[s.fields[column]] && escapedBytes.MatchString(value) {
		decoded, err := hex.DecodeString(strings.ReplaceAll(value, `\u00`, ""))
		b.AppendBytes(decoded)
		return err
	}
	return text.NewParser(b.Type(), text.Raw, inUTC)(b, []byte(value))
}

func (s *snapshot) locateVector(v deletionVector) (_ *scan.DeletionVector, err error) {
	const versionSize, framing, encodedUUID = 1, 8, 20
	located := &scan.DeletionVector{Offset: max(v.Offset, versionSize), Length: v.Size + framing, Cardinality: v.Cardinality}
	switch prefix := len(v.Address) - encodedUUID; {
	case v.Storage == "p":
		located.Place, err = s.resolve(v.Address)
	case v.Storage == "u" && prefix >= 0:
		var id []byte
		if id, err = decodeZ85(v.Address[prefix:]); err == nil {
			located.Place, err = s.resolve(storage.Join(v.Address[:prefix], fmt.Sprintf("deletion_vector_%s.bin", uuid.UUID(id))))
		}
	case v.Storage == "i":
		located.Inline, err = decodeZ85(v.Address)
	default:
		err = invalid("a deletion vector has the unknown storage type '%s'", v.Storage)
	}
	return located, err
}

func decodeZ85(encoded string) ([]byte, error) {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	if encoded == "" || len(encoded)%5 != 0 || strings.Trim(encoded, alphabet) != "" {
		return nil, invalid("a deletion vector's address is not Z85")
	}
	var decoded []byte
	for group := range slices.Chunk([]byte(encoded), 5) {
		var word uint32
		for _, digit := range group {
			word = 85*word + uint32(strings.IndexByte(alphabet, digit))
		}
		decoded = binary.BigEndian.AppendUint32(decoded, word)
	}
	return decoded, nil
}
