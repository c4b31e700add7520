package scan

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"floegate/exec/fault"
	"floegate/exec/hashing"
	"floegate/exec/memory"
	"floegate/exec/simd"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/cache"
	"floegate/tablefuncs/parquet/kernels"
	"floegate/tablefuncs/schema"
)

// Deletes says which of a file's rows are gone. All three kinds become a bitmap for each row group.
type Deletes struct {
	// Positions are Iceberg's position delete files, which know the data file as RecordedPath.
	Positions    []File
	RecordedPath string
	Vector       *DeletionVector
	Equalities   []EqualityDeletes
}

// EqualityDeletes are files of keys whose rows are deleted.
type EqualityDeletes struct {
	Files []File
	// Keys are the key columns in those files, and DataKeys in the data file.
	Keys, DataKeys []*schema.Field
}

func (d *Deletes) empty() bool { return d.Vector == nil && len(d.Positions)+len(d.Equalities) == 0 }

// digest identifies the deletes, given that a path always names the same bytes.
func (d *Deletes) digest() string {
	hash := sha256.New()
	if d.Vector != nil {
		fmt.Fprintf(hash, "%v", *d.Vector)
	}
	for _, file := range d.Positions {
		fmt.Fprintf(hash, "%q %q", file.Bucket, file.Path)
	}
	for _, equality := range d.Equalities {
		fmt.Fprint(hash, equality.digest())
	}
	return string(hash.Sum(nil))
}

func (e *EqualityDeletes) digest() string {
	hash := sha256.New()
	for _, file := range e.Files {
		fmt.Fprintf(hash, "%q %q", file.Bucket, file.Path)
	}
	for _, key := range e.Keys {
		fmt.Fprint(hash, key.ID, key.Type)
	}
	return string(hash.Sum(nil))
}

// bitmap has a bit for each row, set if it is deleted. Nil deletes none.
type bitmap []byte

func (b bitmap) Size() int { return len(b) }

func (b bitmap) set(row int) { b[row/8] |= 1 << (row % 8) }

// mark sets the bits of the positions among some rows of a file, counted from the first.
func (b bitmap) mark(set *roaring64.Bitmap, first uint64, rows int) {
	positions := set.Iterator()
	for positions.AdvanceIfNeeded(first); positions.HasNext() && positions.PeekNext()-first < uint64(rows); {
		b.set(int(positions.Next() - first))
	}
}

// count returns how many of the rows from to to-1 are deleted.
func (b bitmap) count(from, to int) (deleted int) {
	for b != nil && from < to {
		if from%8 == 0 && from+64 <= to {
			deleted, from = deleted+bits.OnesCount64(binary.LittleEndian.Uint64(b[from/8:])), from+64
		} else {
			deleted, from = deleted+int(b[from/8]>>(from%8)&1), from+1
		}
	}
	return deleted
}

// kept returns the mask of the rows from to to-1 that remain, or nil if all do.
func (b bitmap) kept(a *vector.Arena, from, to int) []uint8 {
	if b.count(from, to) == 0 {
		return nil
	}
	b = b[from/8 : (to+7)/8]
	mask := vector.Alloc[uint8](a, 8*len(b))
	kernels.UnpackBits(mask, b)
	mask = mask[from%8:][:to-from]
	simd.Not(mask, mask)
	return mask
}

// deletedRows are those of a row group. The digest stays the same while new deletes touch only other groups.
type deletedRows struct {
	bitmap
	digest string
}

func (g *group) deletedRows() (deletedRows, error) {
	t, s := g.task, g.task.scanner
	key, _ := s.key("deleted rows", t.Place)
	key.Name, key.Part[1] = key.Name+t.Deletes.digest(), int64(g.index)
	return cache.Load(s.ctx, s.caches.Metadata, key, func() (deletedRows, error) {
		deleted, err := t.findDeleted(t.file.Groups[g.index].FirstRow, g.rows, func(keys []*schema.Field, emit vector.Emit) error {
			return s.readGroup(s.q, t.file, g.index, keys, emit)
		})
		if deleted.count(0, g.rows) == 0 {
			return deletedRows{}, err
		}
		digest := sha256.Sum256(deleted)
		return deletedRows{deleted, string(digest[:])}, err
	})
}

var errUnrecordedRows = fault.IncorrectData.Errorf("the file has more rows than its table records")

// findDeleted marks the deleted among some consecutive rows. readKeys emits columns of those rows.
func (t *task) findDeleted(first int64, rows int, readKeys func([]*schema.Field, vector.Emit) error) (bitmap, error) {
	if err := t.scanner.q.Memory.CheckRoom(int64(rows / 8)); err != nil {
		return nil, err
	}
	deleted := make(bitmap, max(rows, 0)/8+1)
	sets, err := t.positionSets()
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		deleted.mark(set, uint64(first), rows)
	}
	var arena vector.Arena
	defer arena.Release()
	for _, equality := range t.Deletes.Equalities {
		keys, err := t.scanner.loadKeys(&equality)
		if err != nil {
			return nil, err
		}
		cursor, at := keys.Cursor(), 0
		err = readKeys(equality.DataKeys, func(block vector.Block) error {
			if arena.Reset(); at+block.Rows > rows {
				return errUnrecordedRows
			}
			for row, id := range cursor.Find(&arena, block.Columns) {
				if id != hashing.Missing {
					deleted.set(at + row)
				}
			}
			at += block.Rows
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return deleted, nil
}

// deleteFilesAtOnce is how many of one data file's delete files are read in parallel.
const deleteFilesAtOnce = 16

func (t *task) positionSets() ([]*roaring64.Bitmap, error) {
	s, d := t.scanner, &t.Deletes
	if d.Vector != nil {
		set, err := s.loadVector(d.Vector)
		return []*roaring64.Bitmap{set.Bitmap}, err
	}
	sets := make([]*roaring64.Bitmap, len(d.Positions))
	var readers errgroup.Group
	readers.SetLimit(deleteFilesAtOnce)
	for i, file := range d.Positions {
		readers.Go(func() (err error) {
			defer fault.Recover(&err)
			byPath, err := s.loadPositions(file)
			if sets[i] = byPath[d.RecordedPath]; sets[i] == nil {
				sets[i] = roaring64.New()
			}
			return err
		})
	}
	return sets, readers.Wait()
}

// positionsByPath is the content of a position delete file.
type positionsByPath map[string]*roaring64.Bitmap

func (p positionsByPath) Size() (size int) {
	for path, set := range p {
		size += len(path) + int(set.GetSizeInBytes())
	}
	return size
}

// The columns of a position delete file, under the ids that Iceberg reserves.
var positionFields = []*schema.Field{
	{Name: "file_path", Stored: []string{"file_path"}, ID: 2147483546, HasID: true, Type: types.Of(types.String).OrNull()},
	{Name: "pos", Stored: []string{"pos"}, ID: 2147483545, HasID: true, Type: types.Of(types.Int64).OrNull()},
}

func (s *scanner) loadPositions(file File) (positionsByPath, error) {
	key, _ := s.key("position deletes", file.Place)
	return cache.Load(s.ctx, s.caches.Metadata, key, func() (positionsByPath, error) {
		byPath := positionsByPath{}
		return byPath, s.ReadAll(s.ctx, s.q, file, positionFields, func(block vector.Block) error {
			block = block.Flatten(nil)
			paths, positions := block.Columns[0], block.Columns[1]
			if simd.Any(paths.Nulls) || simd.Any(positions.Nulls) {
				return fault.IcebergSpecificationViolation.Errorf("a position delete lacks its file_path or pos")
			}
			for row, position := range vector.Values[uint64](positions) {
				set := byPath[string(paths.Bytes(row))]
				if set == nil {
					set = roaring64.New()
					byPath[paths.Text(row)] = set
				}
				set.Add(position)
			}
			return nil
		})
	})
}

// keySet is the content of some equality delete files.
type keySet struct {
	*hashing.Table
	// account is never released, so the table lasts until it is collected.
	account *memory.Account
}

func (k keySet) Size() int { return int(k.account.Used()) }

func (s *scanner) loadKeys(e *EqualityDeletes) (keySet, error) {
	key, _ := s.key("equality deletes", e.Files[0].Place)
	key.Name += e.digest()
	return cache.Load(s.ctx, s.caches.Metadata, key, func() (keySet, error) {
		keyTypes := make([]*types.Type, len(e.Keys))
		for i, field := range e.Keys {
			keyTypes[i] = field.Type
		}
		keys := keySet{account: memory.NewAccount("deletes", nil, 0)}
		keys.Table = hashing.New(keyTypes, keys.account)
		var arena vector.Arena
		defer arena.Release()
		for _, file := range e.Files {
			err := s.ReadAll(s.ctx, s.q, file, e.Keys, func(block vector.Block) error {
				arena.Reset()
				keys.Insert(&arena, block.Columns)
				return s.q.Memory.CheckRoom(keys.account.Used())
			})
			if err != nil {
				return keys, err
			}
		}
		keys.Freeze()
		return keys, nil
	})
}
