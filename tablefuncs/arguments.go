package tablefuncs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"floegate/exec/fault"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/tablefuncs/storage"
)

// arguments are those of a call by name, however they were given: by position, as key = value or in a collection.
type arguments map[string]string

// keyAliases gives the one name of each argument that has several.
var keyAliases = map[string]string{
	"compression": "compression_method", "uri": "url", "path": "url", "storage_account_url": "url", "connection_string": "url",
	"container_name": "container", "blobpath": "blob_path", "aws_access_key_id": "access_key_id",
	"aws_secret_access_key": "secret_access_key", "object_storage_cluster": "cluster", "cluster_name": "cluster",
}

var commonKeys = []string{"url", "filename", "format", "structure", "compression_method", "storage_type", "cluster", "partition_by"}

// secretKeys are the arguments that go to the server at url.
var secretKeys = []string{"secret_access_key", "session_token", "account_key", "sas_token", "password", "headers"}

func canonical(key string) string {
	if name, isAlias := keyAliases[key]; isAlias {
		return name
	}
	return strings.TrimPrefix(key, "extra_credentials.")
}

// argumentText returns a word, or a value as toString would.
func argumentText(arg source.Arg) string {
	if arg.Value == nil {
		return arg.Identifier
	}
	return text.Format(arg.Value, 0, text.Raw, text.Options{})
}

// signature is how one table function reads its arguments.
type signature struct {
	kind storage.Kind
	// anyStorage lets storage_type choose the kind.
	anyStorage bool
	clustered  bool
}

// Messages about arguments never quote one, since a secret may have been put in the wrong place.

func (s signature) parse(ctx context.Context, call source.Call) (arguments, storage.Kind, error) {
	named := arguments{}
	var positional []source.Arg
	for _, arg := range call.Args {
		switch header, isHeader := strings.CutPrefix(arg.Name, "headers."); {
		case arg.Name == "":
			positional = append(positional, arg)
		case !isHeader:
			named[canonical(arg.Name)] = argumentText(arg)
		case !httpguts.ValidHeaderFieldName(header) || !httpguts.ValidHeaderFieldValue(argumentText(arg)):
			return nil, "", fault.BadArguments.Errorf("a header's name or value has a character that HTTP does not allow there")
		default:
			named["headers"] += header + ": " + argumentText(arg) + "\n"
		}
	}
	onlyCollection := len(positional) == 1 && positional[0].Value == nil && named["url"] == ""
	if s.clustered && len(positional) > 0 && !onlyCollection {
		named["cluster"], positional = argumentText(positional[0]), positional[1:]
	}
	args := arguments{}
	if len(positional) > 0 && positional[0].Value == nil {
		if len(positional) > 1 {
			return nil, "", fault.BadArguments.Errorf("after a named collection, arguments must have the form key = value")
		}
		if err := args.addCollection(ctx, positional[0].Identifier, named); err != nil {
			return nil, "", err
		}
		positional = nil
	}
	maps.Copy(args, named)
	kind, err := s.storageKind(args["storage_type"])
	if err != nil {
		return nil, "", err
	}
	for key := range named {
		if !slices.Contains(commonKeys, key) && !slices.Contains(storages[kind].keys, key) {
			known := slices.Values(slices.Concat(commonKeys, storages[kind].keys))
			return nil, "", fault.BadArguments.Errorf("%s storage has no argument %s%s", kind, key, fault.Suggest(key, known))
		}
	}
	if err := args.addPositional(kind, positional); err != nil {
		return nil, "", err
	}
	return args, kind, nil
}

func (s signature) storageKind(chosen string) (storage.Kind, error) {
	kind := storage.Kind(strings.ToLower(chosen))
	switch {
	case kind == "" || kind == s.kind:
		return s.kind, nil
	case !s.anyStorage:
		return "", fault.BadArguments.Errorf("this function reads %s storage, but storage_type names another", s.kind)
	case !slices.Contains(lakeStorages, kind):
		return "", fault.BadArguments.Errorf("storage_type must be 's3', 'azure', 'hdfs' or 'local'")
	}
	return kind, nil
}

func (a arguments) addCollection(ctx context.Context, name string, overrides arguments) error {
	collection, err := CollectionOf(ctx, name)
	if err != nil {
		return err
	}
	for key, value := range collection {
		key = canonical(key)
		if _, overridden := overrides[key]; overridden && value.Locked {
			return fault.BadArguments.Errorf("%s in named collection %s cannot be overridden", key, name)
		}
		a[key] = value.Text
	}
	if url, overridden := overrides["url"]; overridden && url != a["url"] {
		for _, key := range secretKeys {
			if _, own := overrides[key]; a[key] != "" && !own {
				return fault.BadArguments.Errorf("the url of named collection %s cannot be overridden, since its %s would go there; use filename", name, key)
			}
		}
	}
	return nil
}

func (a arguments) addPositional(kind storage.Kind, given []source.Arg) error {
	values := make([]string, len(given))
	for i, arg := range given {
		values[i] = argumentText(arg)
	}
	if len(values) > 0 {
		keys := storages[kind].positions(values)
		if len(values) > len(keys) {
			return fault.NumberOfArgumentsDoesntMatch.Errorf("too many arguments; the form is (%s)", storages[kind].usage)
		}
		for i, value := range values {
			if _, twice := a[keys[i]]; twice {
				return fault.BadArguments.Errorf("%s is given both by position and by name", keys[i])
			}
			a[keys[i]] = value
		}
	}
	if _, located := a["url"]; !located {
		return fault.NumberOfArgumentsDoesntMatch.Errorf("too few arguments; the form is (%s)", storages[kind].usage)
	}
	return nil
}

// chosen returns an argument, with "auto" as none.
func (a arguments) chosen(key string) string {
	if strings.EqualFold(a[key], "auto") {
		return ""
	}
	return a[key]
}

// Target is what a call's arguments name. Format, Structure and Compression are empty where they are to be inferred.
type Target struct {
	Location                       storage.Location
	Format, Structure, Compression string
	// Cluster is set by a Cluster function, and PartitionBy by INSERT ... PARTITION BY.
	Cluster, PartitionBy string
}

// Locate reads the arguments of file, s3 or one of their siblings.
func Locate(ctx context.Context, kind storage.Kind, call source.Call) (Target, error) {
	return signature{kind: kind}.target(ctx, call)
}

func (s signature) target(ctx context.Context, call source.Call) (Target, error) {
	args, kind, err := s.parse(ctx, call)
	if err != nil {
		return Target{}, err
	}
	t := Target{
		Format: args.chosen("format"), Structure: args.chosen("structure"), Compression: args.chosen("compression_method"),
		Cluster: args["cluster"], PartitionBy: args["partition_by"],
	}
	if t.Format != "" && !isFormat(t.Format) {
		return t, fault.UnknownFormat.Errorf("the format argument names no known format; the form is (%s)", storages[kind].usage)
	}
	if kind == storage.S3 {
		args["url"] = storage.AccessOf(ctx).MapScheme(args["url"])
	}
	if t.Location, err = storages[kind].locate(kind, args); err != nil || args["filename"] == "" {
		return t, err
	}
	if slices.Contains(strings.Split(args["filename"], "/"), "..") {
		return t, fault.BadArguments.Errorf("filename cannot lead out of the url's folder")
	}
	t.Location.Path = storage.Join(t.Location.Path, strings.TrimPrefix(args["filename"], "/"))
	return t, nil
}
