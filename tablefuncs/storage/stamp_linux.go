package storage

import (
	"io/fs"
	"syscall"
)

// changeStamp tells apart files of one size whose modification time was preserved by a copy.
func changeStamp(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctim.Nano() ^ int64(stat.Ino)<<32
	}
	return 0
}
