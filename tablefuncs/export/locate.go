package export

import (
	"context"
	"strings"

	"floegate/exec/source"
	"floegate/tablefuncs/storage"
)

func insertFunctions() []*source.Function { return nil }

func locate(_ context.Context, p *parameters) (storage.Location, error) {
	if strings.HasPrefix(p.text("path"), "ftp://") {
		return storage.ParseFTP(p.text("path"))
	}
	return storage.Parse(storage.Local, p.text("path"))
}
