package tablefuncs

import (
	"cmp"
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
	"floegate/tablefuncs/textfile"
)

// storageSyntax is how a call names a place in one kind of store.
type storageSyntax struct {
	// suffix ends the names of the lake functions, and plain is the function for plain files.
	suffix, plain string
	usage         string
	// keys are the arguments that it takes beside the common ones.
	keys []string
	// positions returns the key of each positional argument, which depends on what the arguments look like.
	positions func(values []string) []string
	locate    func(storage.Kind, arguments) (storage.Location, error)
}

const tailUsage = "[, format [, structure [, compression_method]]]"

var storages = map[storage.Kind]storageSyntax{
	storage.Local: {"Local", "file", "path " + tailUsage, nil, pathPositions, locatePath},
	storage.HDFS:  {"HDFS", "hdfs", "url " + tailUsage, []string{"user"}, pathPositions, locatePath},
	storage.Web:   {"", "url", "url " + tailUsage, []string{"user", "password", "headers"}, pathPositions, locatePath},
	storage.S3: {
		"S3", "s3", "url [, NOSIGN | access_key_id, secret_access_key [, session_token]] " + tailUsage,
		[]string{
			"access_key_id", "secret_access_key", "session_token", "no_sign_request", "use_environment_credentials",
			"role_arn", "role_session_name", "external_id", "region", "headers",
		},
		s3Positions, locateS3,
	},
	storage.Azure: {
		"Azure", "azureBlobStorage",
		"connection_string | storage_account_url, container, blob_path [, account_name, account_key] [, format [, compression_method [, structure]]]",
		[]string{"container", "blob_path", "account_name", "account_key", "sas_token"}, azurePositions, locateAzure,
	},
}

var lakeStorages = []storage.Kind{storage.S3, storage.Azure, storage.HDFS, storage.Local}

// withTail ends a list of keys. Table engines have no structure, so a compression may stand in its place.
func withTail(values []string, keys ...string) []string {
	if len(values) == len(keys)+2 && textfile.IsCompression(values[len(keys)+1]) {
		return append(keys, "format", "compression_method")
	}
	return append(keys, "format", "structure", "compression_method")
}

func pathPositions(values []string) []string { return withTail(values, "url") }

func s3Positions(values []string) []string {
	switch {
	case len(values) > 1 && strings.EqualFold(values[1], "NOSIGN"):
		return withTail(values, "url", "no_sign_request")
	case len(values) <= 2 || isFormat(values[1]):
		return withTail(values, "url")
	case len(values) == 3 || isFormat(values[3]):
		return withTail(values, "url", "access_key_id", "secret_access_key")
	}
	return withTail(values, "url", "access_key_id", "secret_access_key", "session_token")
}

func azurePositions(values []string) []string {
	keys := []string{"url", "container", "blob_path"}
	if len(values) > len(keys)+1 && !isFormat(values[len(keys)]) {
		keys = append(keys, "account_name", "account_key")
	}
	if len(values) == len(keys)+1 && !isFormat(values[len(keys)]) {
		return append(keys, "structure")
	}
	return append(keys, "format", "compression_method", "structure")
}

func locatePath(kind storage.Kind, args arguments) (storage.Location, error) {
	l, err := storage.Parse(kind, args["url"])
	if kind != storage.Local {
		c := &l.Credentials
		c.Key, c.Secret, c.Headers = cmp.Or(args["user"], c.Key), cmp.Or(args["password"], c.Secret), args["headers"]
	}
	return l, err
}

func isTrue(flag string) bool {
	return slices.Contains([]string{"1", "true", "nosign"}, strings.ToLower(flag))
}

func locateS3(kind storage.Kind, args arguments) (storage.Location, error) {
	l, err := storage.Parse(kind, args["url"])
	l.Region = cmp.Or(args["region"], l.Region)
	l.Credentials = storage.Credentials{
		Key: args["access_key_id"], Secret: args["secret_access_key"], Token: args["session_token"], Headers: args["headers"],
		Role: args["role_arn"], RoleSession: args["role_session_name"], ExternalID: args["external_id"],
	}
	refusesAmbient := args["use_environment_credentials"] != "" && !isTrue(args["use_environment_credentials"])
	if isTrue(args["no_sign_request"]) || refusesAmbient && l.Credentials.Key == "" {
		l.Credentials = storage.Credentials{Anonymous: true, Headers: args["headers"]}
	}
	if err == nil && (l.Credentials.Key == "") != (l.Credentials.Secret == "") {
		err = fault.BadArguments.Errorf("access_key_id and secret_access_key must be given together")
	}
	return l, err
}

func locateAzure(kind storage.Kind, args arguments) (storage.Location, error) {
	if args["container"] == "" {
		return storage.Location{}, fault.NumberOfArgumentsDoesntMatch.Errorf("Azure storage needs a container and a blob path")
	}
	address, parts := args["url"], map[string]string{}
	if !strings.HasPrefix(address, "http") {
		for part := range strings.SplitSeq(address, ";") {
			key, value, _ := strings.Cut(strings.TrimSpace(part), "=")
			parts[strings.ToLower(key)] = value
		}
		if address = parts["blobendpoint"]; address == "" && parts["accountname"] != "" {
			address = cmp.Or(parts["defaultendpointsprotocol"], "https") + "://" + parts["accountname"] + ".blob." + cmp.Or(parts["endpointsuffix"], "core.windows.net")
		}
	}
	l, err := storage.Parse(kind, address)
	l.Bucket, l.Path = args["container"], strings.TrimPrefix(args["blob_path"], "/")
	c := &l.Credentials
	c.Key, c.Secret = cmp.Or(args["account_name"], parts["accountname"]), cmp.Or(args["account_key"], parts["accountkey"])
	c.Token = strings.TrimPrefix(cmp.Or(args["sas_token"], parts["sharedaccesssignature"], c.Token), "?")
	return l, err
}
