package lake

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"floegate/tests/laketest"
)

// model is a table of integers. Its first column is a unique key, and its second is the same throughout a file.
type model struct {
	*rand.Rand
	t       *testing.T
	columns []modelColumn
	files   []*modelFile
	serial  int
}

type modelColumn struct {
	id     int
	name   string
	isLong bool
	// initial is the value in older files, or empty for NULL.
	initial string
}

func (c modelColumn) physical() string { return fmt.Sprint("c", c.id) }

type modelFile struct {
	file
	// rows hold each value by its column's id.
	rows    []map[int]int64
	deleted map[uint64]bool
	// spec and vector are for the format's own use.
	spec   int
	vector object
}

func (m *model) next() int {
	m.serial++
	return m.serial
}

func (m *model) newFile() *modelFile {
	f, group := &modelFile{deleted: map[uint64]bool{}}, parquet.Group{}
	f.Name, f.Rows, f.Partition = fmt.Sprint("f", m.next()), 1+m.IntN(30), new(m.Int32N(3))
	stored := make([]object, f.Rows)
	for i := range stored {
		stored[i], f.rows = object{}, append(f.rows, map[int]int64{1: int64(m.next()), 2: int64(*f.Partition)})
		for _, c := range m.columns {
			if c.id > 2 {
				f.rows[i][c.id] = m.Int64N(5)
			}
			node := parquet.Int(32)
			if stored[i][c.physical()] = int32(f.rows[i][c.id]); c.isLong {
				node, stored[i][c.physical()] = parquet.Int(64), f.rows[i][c.id]
			}
			group[c.physical()] = parquet.FieldID(node, c.id)
		}
	}
	f.Content, m.files = laketest.Parquet(m.t, stored, parquet.NewSchema("t", group)), append(m.files, f)
	return f
}

// deleteSome returns all the positions that are now deleted.
func (m *model) deleteSome(f *modelFile) []uint64 {
	for range 1 + m.IntN(4) {
		f.deleted[m.Uint64N(uint64(f.Rows))] = true
	}
	return slices.Sorted(maps.Keys(f.deleted))
}

// evolve renames, widens or replaces the last column, or adds one.
func (m *model) evolve(initial string) {
	switch last, id := &m.columns[len(m.columns)-1], m.next(); m.IntN(4) {
	case 0:
		last.name = fmt.Sprint("n", id)
	case 1:
		last.isLong = true
	case 2:
		*last = modelColumn{id, last.name, false, initial}
	default:
		m.columns = append(m.columns, modelColumn{id, fmt.Sprint("n", id), false, initial})
	}
}

// checks returns pairs of a query and its answer.
func (m *model) checks() []string {
	var all, matching []string
	last := m.columns[len(m.columns)-1]
	for _, f := range m.files {
		for position, values := range f.rows {
			var cells []string
			for _, c := range m.columns {
				cells = append(cells, cmp.Or(c.initial, `\N`))
				if value, stored := values[c.id]; stored {
					cells[len(cells)-1] = fmt.Sprint(value)
				}
			}
			if f.deleted[uint64(position)] {
				continue
			}
			if all = append(all, strings.Join(cells, "\t")); cells[len(cells)-1] == "3" && cells[1] != "0" {
				matching = append(matching, cells[0])
			}
		}
	}
	return []string{
		"SELECT * FROM TABLE ORDER BY k", strings.Join(all, "\n"),
		"SELECT count() FROM TABLE", fmt.Sprint(len(all)),
		"SELECT k FROM TABLE WHERE p > 0 AND " + last.name + " = 3 ORDER BY k", strings.Join(matching, "\n"),
	}
}

// playHistory commits random changes, and after each asks one node, whose caches stay warm, for that version and an old one.
func playHistory(t *testing.T, function, travel string, begin func(s swarm, folder string, m *model) (commit func())) {
	s := start(t, "")
	for seed := range uint64(6) {
		folder := fmt.Sprint("t", seed)
		m := &model{Rand: rand.New(rand.NewPCG(seed, 7)), t: t, serial: 3}
		m.columns = []modelColumn{{1, "k", true, ""}, {2, "p", false, ""}, {3, "v", false, ""}}
		commit := begin(s, folder, m)
		var history [][]string
		for version := 1; version <= 25 && !t.Failed(); version++ {
			commit()
			history = append(history, m.checks())
			old := 1 + m.IntN(version)
			for table, checks := range map[string][]string{
				fmt.Sprintf("%s('%s')", function, folder):                                history[version-1],
				fmt.Sprintf("%s('%s', SETTINGS %s = %d)", function, folder, travel, old): history[old-1],
			} {
				for check := range slices.Chunk(checks, 2) {
					s.Expect(t, strings.Replace(check[0], "TABLE", table, 1), check[1])
				}
			}
		}
	}
}

func TestIcebergHistories(t *testing.T) {
	playHistory(t, "icebergLocal", "iceberg_snapshot_id", func(s swarm, folder string, m *model) func() {
		table, spec := laketest.NewIceberg(t, s.path(folder)), 0
		setSchema := func() {
			var columns []string
			for _, c := range m.columns {
				typeName := "int"
				if c.isLong {
					typeName = "long"
				}
				columns = append(columns, fmt.Sprint(c.id, " ", c.name, " ", typeName, " ", c.initial))
			}
			table.SetSchema(columns...)
		}
		setSchema()
		return func() {
			var target *modelFile
			if len(m.files) > 0 {
				target = m.files[m.IntN(len(m.files))]
			}
			switch action, name := m.IntN(12), fmt.Sprint("d", m.next()); {
			case action < 2:
				m.evolve([]string{"", "3"}[m.IntN(2)])
				setSchema()
				table.Commit()
			case action < 8 && target != nil && target.spec == spec && target.vector == nil:
				var deletes file
				switch position := m.IntN(target.Rows); action % 3 {
				case 0:
					deletes = positionDeletes(t, name, table.Path(target.Name), m.deleteSome(target)...)
				case 1:
					deletes, target.vector = vectorDeletes(t, name, target.Name, m.deleteSome(target)...), object{}
				default:
					deletes, target.deleted[uint64(position)] = keyDeletes(t, name, target.rows[position][1]), true
				}
				table.Commit(partitioned(deletes, *target.Partition))
			default:
				switch action {
				case 8:
					table.SetSpec([]string{"identity", "truncate[1]"}[m.IntN(2)], 2)
					spec++
				case 9:
					table.DropFiles()
					m.files = nil
				}
				added := m.newFile()
				added.spec = spec
				table.Commit(added.file)
			}
		}
	})
}

func TestDeltaHistories(t *testing.T) {
	playHistory(t, "deltaLakeLocal", "delta_lake_snapshot_version", func(s swarm, folder string, m *model) func() {
		schema := func() []object {
			var fields []object
			for _, c := range m.columns {
				typeName := "integer"
				if c.isLong {
					typeName = "long"
				}
				fields = append(fields, laketest.DeltaField(c.name, typeName, c.physical()))
			}
			return laketest.DeltaStart(t, []string{"p"}, fields...)
		}
		entry := func(f *modelFile) object {
			return object{
				"path": f.Name, "size": len(f.Content), "partitionValues": object{"c2": fmt.Sprint(*f.Partition)}, "deletionVector": f.vector,
				"stats": fmt.Sprintf(`{"numRecords":%d,"minValues":{"c1":%d},"maxValues":{"c1":%d}}`, f.Rows, f.rows[0][1], f.rows[f.Rows-1][1]),
			}
		}
		version := 0
		laketest.DeltaCommit(t, s.path(folder), version, schema()...)
		return func() {
			var actions []object
			switch action := m.IntN(10); {
			case action < 2:
				m.evolve("")
				actions = schema()
			case action < 6 && len(m.files) > 0:
				target, name := m.files[m.IntN(len(m.files))], fmt.Sprint(folder, "/d", m.next())
				removed, vector := entry(target), laketest.DeletionVector(t, m.deleteSome(target)...)
				s.write(name, "\x01"+string(vector))
				target.vector = object{"storageType": "p", "pathOrInlineDv": "file://" + s.path(name), "offset": 1, "sizeInBytes": len(vector) - 8, "cardinality": len(target.deleted)}
				actions = []object{{"remove": removed}, {"add": entry(target)}}
			default:
				for ; action == 6 && len(m.files) > 0; m.files = m.files[1:] {
					actions = append(actions, object{"remove": entry(m.files[0])})
				}
				added := m.newFile()
				s.write(folder+"/"+added.Name, string(added.Content))
				actions = append(actions, object{"add": entry(added)})
			}
			version++
			laketest.DeltaCommit(t, s.path(folder), version, actions...)
		}
	})
}
