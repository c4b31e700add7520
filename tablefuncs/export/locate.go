package export

import (
	"cmp"
	"context"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs"
	"floegate/tablefuncs/storage"
)

// kindsByScheme leaves out local files, which need none.
var kindsByScheme = map[string]storage.Kind{
	"s3": storage.S3, "s3a": storage.S3, "s3n": storage.S3, "gs": storage.S3, "oss": storage.S3, "http": storage.S3, "https": storage.S3,
	"az": storage.Azure, "azure": storage.Azure, "hdfs": storage.HDFS, "ftp": storage.FTP, "ftps": storage.FTP, "file": storage.Local,
}

// storageParameters are those that exportdata shares with the table function that reads the same storage.
var storageParameters = map[storage.Kind][]string{
	storage.S3:    {"access_key_id", "secret_access_key", "session_token", "no_sign_request", "region", "role_arn"},
	storage.Azure: {"connection_string", "storage_account_url", "container", "account_name", "account_key", "sas_token"},
	storage.HDFS:  {"user"},
}

func kindOf(address string) (storage.Kind, error) {
	scheme, _, isURL := strings.Cut(address, "://")
	if kind := kindsByScheme[scheme]; kind != "" || !isURL {
		return cmp.Or(kind, storage.Local), nil
	}
	return "", fault.NotImplemented.Errorf("exportdata cannot write to %.10s:// addresses", scheme)
}

func kindOfCollection(ctx context.Context, name string) (storage.Kind, error) {
	c, err := tablefuncs.CollectionOf(ctx, name)
	switch {
	case err != nil:
		return "", err
	case c["connection_string"].Text != "" || c["storage_account_url"].Text != "":
		return storage.Azure, nil
	case c["storage_type"].Text != "":
		return storage.Kind(strings.ToLower(c["storage_type"].Text)), nil
	}
	return kindOf(c["url"].Text)
}

func namedText(name, value string) source.Arg {
	return source.Arg{Name: name, Value: vector.OfStrings(types.Of(types.String), value)}
}

// locate puts exportdata's path and credentials as a call of file, s3 or a sibling, so that both are read alike.
func locate(ctx context.Context, p *parameters) (storage.Location, error) {
	path := p.text("path")
	_, rest, isURL := strings.Cut(path, "://")
	kind, err := kindOf(path)
	var call source.Call
	if p.collection != "" {
		if call.Args = []source.Arg{{Identifier: p.collection}}; !isURL {
			kind, err = kindOfCollection(ctx, p.collection)
		}
	}
	switch {
	case err != nil:
		return storage.Location{}, err
	case kind == storage.FTP:
		return locateFTP(ctx, p, path)
	case p.collection != "" && !isURL:
		call.Args = append(call.Args, namedText("filename", path))
	case kind == storage.Azure:
		container, blob, _ := strings.Cut(rest, "/")
		call.Args = append(call.Args, namedText("container", container), namedText("blob_path", blob))
	default:
		call.Args = append(call.Args, namedText("url", path))
	}
	for _, name := range storageParameters[kind] {
		if p.has(name) {
			call.Args = append(call.Args, namedText(name, p.text(name)))
		}
	}
	target, err := tablefuncs.Locate(ctx, kind, call)
	return target.Location, err
}

func locateFTP(ctx context.Context, p *parameters, path string) (storage.Location, error) {
	if err := p.addCollection(ctx, "url"); err != nil {
		return storage.Location{}, err
	}
	if p.collection != "" {
		if strings.Contains(path, "://") || strings.Contains("/"+path+"/", "/../") {
			return storage.Location{}, fault.BadArguments.Errorf("with a named collection, the path must lie below its url")
		}
		path = storage.Join(p.text("url"), path)
	}
	l, err := storage.ParseFTP(path)
	l.Credentials.Key, l.Credentials.Secret = p.textOr("user", l.Credentials.Key), p.textOr("password", l.Credentials.Secret)
	return l, err
}
