package storage

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// changeStamp tells apart files of one size whose modification time was preserved by a copy.
func changeStamp(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctim.Nano() ^ int64(stat.Ino)<<32
	}
	return 0
}

// openBeneath opens a file to read in one system call, where os.Root makes two for each folder on the way. It returns
// nil if that fails, and os.Root then has the last word.
func openBeneath(root *os.File, name string) *os.File {
	how := &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_MAGICLINKS}
	descriptor, err := unix.Openat2(int(root.Fd()), name, how)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(descriptor), filepath.Join(root.Name(), name))
}
