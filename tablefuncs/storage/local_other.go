//go:build !linux

package storage

import (
	"io/fs"
	"os"
)

func changeStamp(fs.FileInfo) int64 { return 0 }

func openBeneath(*os.File, string) *os.File { return nil }
