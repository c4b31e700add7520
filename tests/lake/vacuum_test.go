package lake

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"floegate/tests/harness"
	"floegate/tests/laketest"
)

func (s swarm) run(command string, status int, mentions ...string) {
	s.t.Helper()
	harness.ExpectCommand(s.t, s.Root, strings.Fields(command), status, mentions...)
}

// plant writes files that are a month old.
func (s swarm) plant(names ...string) {
	for _, name := range names {
		s.write(name, "orphan")
		harness.Check(s.t, os.Chtimes(s.path(name), time.Time{}, time.Now().AddDate(0, -1, 0)))
	}
}

func (s swarm) expectFiles(exist bool, names ...string) {
	s.t.Helper()
	for _, name := range names {
		if _, err := os.Lstat(s.path(name)); (err == nil) != exist {
			s.t.Errorf("%s: want it to exist: %v, got %v", name, exist, err)
		}
	}
}

const atOnce = " --grace 0 --older-than 0"

func TestVacuumInTwoSteps(t *testing.T) {
	s := start(t, "")
	s.plant("events/data/old")
	s.write("events/data/young", "")
	s.Expect(t, "SELECT splitByChar('/', path)[-1] AS name FROM orphanFiles('events') ORDER BY name", "old\nyoung")
	s.run("vacuum events --dry-run --grace 0", 0, "dry run: deleted")
	s.expectFiles(false, "events/_floegate_vacuum.jsonl")
	s.run("vacuum events", 0, "0 deleted, 1 scheduled, 0 waiting, 1 too young")
	s.run("vacuum events --json", 0, `"action":"waiting"`)
	s.expectFiles(true, "events/data/old")

	// Version 1 of the record, whose files were scheduled long ago. One is live, and one has been written again since.
	s.plant("events/data/rewritten")
	record := `{"version":1}` + "\n"
	for _, name := range []string{"data/old", "metadata/v1.metadata.json"} {
		info, err := os.Stat(s.path("events/data/old"))
		harness.Check(t, err)
		record += fmt.Sprintf(`{"path":%q,"modified_ms":%d,"scheduled_ms":1}`+"\n", name, info.ModTime().UnixMilli())
	}
	s.write("events/_floegate_vacuum.jsonl", record+`{"path":"data/rewritten","modified_ms":5,"scheduled_ms":1}`)
	s.run("vacuum events", 0, "1 deleted, 1 scheduled", "events/data/old")
	s.expectFiles(false, "events/data/old")
	s.Expect(t, "SELECT count(), uniqExact(event_id) FROM icebergLocal('events')", "3000\t3000")
	s.write("events/_floegate_vacuum.jsonl", `{"version":2}`)
	s.run("vacuum events"+atOnce, 1, "format version 2")
}

func TestVacuumLeavesOthersAlone(t *testing.T) {
	s := start(t, "")
	for _, folder := range []string{"t", "t/nested", "t2"} {
		laketest.DeltaCommit(t, s.path(folder), 0, append(laketest.DeltaStart(t, nil, laketest.DeltaField("id", "long", "id")), addFile(s, folder, "p=a%20b/f", object{}, row{ID: 1}))...)
	}
	s.plant("t/orphan", "t/nested/orphan", "t2/orphan", "outside/file")
	harness.Check(t, os.Symlink(s.path("outside"), s.path("t/link")))
	s.run("vacuum t"+atOnce, 0, "1 deleted")
	s.expectFiles(true, "t/p=a%20b/f", "t/nested/orphan", "t2/orphan", "outside/file", "t/link")
}

func TestVacuumStopsWhenUnsure(t *testing.T) {
	for mention, spoil := range map[string]func(s swarm, metadata string){
		"not in the listing": func(s swarm, _ string) {
			files, _ := filepath.Glob(s.path("t/data/f*"))
			harness.Check(t, os.Remove(files[0]))
		},
		"snap-1.avro": func(s swarm, _ string) { s.write("t/metadata/snap-1.avro", "cut") },
		"gc.enabled": func(s swarm, metadata string) {
			s.write("t/metadata/v2.metadata.json", `{"properties":{"gc.enabled":"false"},`+metadata[1:])
		},
		"v1.metadata.json": func(s swarm, _ string) { s.write("t/metadata/v1.metadata.json", "{") },
	} {
		s := start(t, "")
		table := laketest.NewIceberg(t, s.path("t"), "1 id long")
		table.Commit(laketest.File{Name: "f1", Content: laketest.Parquet(t, []row{{}}), Rows: 1})
		table.Commit(laketest.File{Name: "f2", Content: laketest.Parquet(t, []row{{}}), Rows: 1})
		metadata, err := os.ReadFile(s.path("t/metadata/v2.metadata.json"))
		harness.Check(t, err)
		s.plant("t/data/orphan")
		spoil(s, string(metadata))
		s.run("vacuum t"+atOnce, 1, "Nothing was deleted", mention)
		s.expectFiles(true, "t/data/orphan")
	}
}

// TestVacuumLosesNothing interleaves writes under way, commits, failed commits, removals and vacuums.
func TestVacuumLosesNothing(t *testing.T) {
	s, random := start(t, ""), rand.New(rand.NewPCG(10, 0))
	ice := laketest.NewIceberg(t, s.path("ice"), "1 id long")
	ice.Commit(laketest.File{Name: "first", Content: laketest.Parquet(t, []row{{}}), Rows: 1})
	laketest.DeltaCommit(t, s.path("delta"), 0, laketest.DeltaStart(t, nil, laketest.DeltaField("id", "long", "id"))...)
	var pending, live []object
	var kept, failed []string
	version, iceRows := 0, 1
	commit := func(action object) { version++; laketest.DeltaCommit(t, s.path("delta"), version, action) }
	for step := range 120 {
		name := fmt.Sprintf("p=%s/%d", []string{"a", "a b", "%41", "é+"}[random.IntN(4)], step)
		switch choice := random.IntN(7); {
		case choice < 2:
			pending, kept = append(pending, addFile(s, "delta", name, object{}, row{ID: 1})), append(kept, "delta/"+name)
		case choice == 2 && len(pending) > 0:
			commit(pending[0])
			live, pending = append(live, pending[0]), pending[1:]
			harness.Check(t, os.Chtimes(s.path(kept[len(kept)-len(pending)-1]), time.Time{}, time.Unix(1e9, 0)))
		case choice == 3 && len(live) > 0:
			commit(object{"remove": live[0]["add"]})
			live = live[1:]
		case choice == 4:
			ice.Commit(laketest.File{Name: name, Content: laketest.Parquet(t, []row{{}}), Rows: 1})
			harness.Check(t, os.Chtimes(s.path("ice/data/"+name), time.Time{}, time.Unix(1e9, 0)))
			iceRows++
		case choice == 5:
			failed = append(failed, "delta/"+name, "ice/data/"+name, fmt.Sprintf("ice/metadata/failed-%d.avro", step))
			s.plant(failed...)
		default:
			s.run("vacuum delta --grace 0", 0)
			s.run("vacuum ice --grace 0", 0)
			s.expectFiles(true, kept...)
			s.expectFiles(false, failed...)
			failed = nil
			s.Expect(t, "SELECT count() FROM deltaLakeLocal('delta') WHERE id + 1 = 2", fmt.Sprint(len(live)))
			s.Expect(t, "SELECT sum(id + 1) FROM icebergLocal('ice')", fmt.Sprint(iceRows))
		}
	}
}
