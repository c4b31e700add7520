package storage

import "golang.org/x/sys/unix"

// writebackBytes is how much is written between two requests to start storing it.
const writebackBytes = 16 << 20

// Write keeps the disk busy while the file grows, so that Finish has little left to wait for. It also lets the system
// reuse the pages that are stored, or a large export would push everything else out of the page cache.
func (u *localUpload) Write(data []byte) (int, error) {
	n, err := u.File.Write(data)
	if u.unsynced += n; u.unsynced >= writebackBytes {
		u.unsynced = 0
		_ = unix.Fadvise(int(u.Fd()), 0, 0, unix.FADV_DONTNEED) // only a hint; Finish syncs
	}
	return n, err
}
