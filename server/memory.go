package server

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"

	"floegate/exec/query"
	"floegate/server/config"
)

const (
	assumedMemory = 8 << 30
	// The heap is mostly buffers without pointers, so collecting often costs little and keeps the peak low.
	collectorGoal = 50
	// ballastBytes of untouched heap keep the collector from running many times a second while the heap is small.
	ballastBytes = 256 << 20
)

// budget is how a node's memory is shared out. The data cache has what queries leave of their share, up to its size.
type budget struct{ total, queries, dataCache, metadataCache int64 }

func budgetOf(c *config.Config) budget {
	or := func(configured *config.Size, derived int64) int64 {
		if configured != nil {
			return int64(*configured)
		}
		return derived
	}
	b := budget{total: or(c.MaxMemory, 0)}
	if b.total == 0 {
		b.total = machineMemory() / 10 * 9
	}
	b.dataCache, b.metadataCache = or(c.DataCache, b.total/4), or(c.MetadataCache, min(b.total/16, 512<<20))
	b.queries = max(b.total-b.metadataCache, b.dataCache+b.total/4)
	return b
}

// machineMemory is the machine's memory, or the lowest limit of the control groups that the process is in.
var machineMemory = sync.OnceValue(func() int64 {
	least := int64(assumedMemory)
	if info, err := os.ReadFile("/proc/meminfo"); err == nil {
		if fields := bytes.Fields(info); len(fields) > 1 {
			kilobytes, _ := strconv.ParseInt(string(fields[1]), 10, 64)
			least = max(kilobytes<<10, ballastBytes)
		}
	}
	limits := []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		for group, unified := strings.CutPrefix(strings.TrimSpace(line), "0::"); unified && len(group) > 1; group = filepath.Dir(group) {
			limits = append(limits, filepath.Join("/sys/fs/cgroup", group, "memory.max"))
		}
	}
	for _, path := range limits {
		content, _ := os.ReadFile(path)
		if limit, err := strconv.ParseInt(string(bytes.TrimSpace(content)), 10, 64); err == nil && limit > 0 {
			least = min(least, limit)
		}
	}
	return least
})

var ballast []byte

// TuneRuntime suits Go's runtime to a process that is one node, unless GOGC or GOMEMLIMIT say otherwise.
func TuneRuntime(c *config.Config) {
	// While every processor is busy Go polls the network only every 10 ms, and a look-up would wait behind a scan.
	runtime.GOMAXPROCS(query.Cores + 1)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(collectorGoal)
		ballast = make([]byte, ballastBytes)
		runtime.KeepAlive(ballast)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budgetOf(c).total + ballastBytes)
	}
}

func runtimeMemory() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64() - samples[1].Value.Uint64() - uint64(len(ballast)))
}
