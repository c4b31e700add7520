//go:build !linux

package storage

import "io/fs"

func changeStamp(fs.FileInfo) int64 { return 0 }
