package storage

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// appendStaged adds the staged bytes to the file, under a lock that other appends wait for. After a failure the file is
// as it was.
func (u *localUpload) appendStaged() error {
	staged, err := u.files.OpenFile(u.staged, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer staged.Close()
	file, err := u.files.OpenFile(u.name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if last := []byte{0}; u.mode.WholeLines && size > 0 {
		if _, err = file.ReadAt(last, size-1); err == nil && last[0] != '\n' {
			_, err = file.WriteString("\n")
		}
	}
	if err == nil {
		_, err = io.Copy(file, staged)
	}
	if err = errors.Join(err, file.Sync()); err != nil {
		return errors.Join(err, file.Truncate(size))
	}
	return nil
}
