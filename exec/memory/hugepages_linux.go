package memory

import "golang.org/x/sys/unix"

// adviseHugePages spares random access most of its TLB misses. The Go heap does not ask for them itself.
func adviseHugePages(buffer []byte) {
	_ = unix.Madvise(buffer, unix.MADV_HUGEPAGE) // only a hint
}
