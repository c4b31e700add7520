package storage

import (
	"cmp"
	"crypto/sha256"
	"net/http"
	"net/url"
	"strings"

	"floegate/exec/fault"
)

// Kind is a family of stores, spelled as in storage_type.
type Kind string

// The kinds.
const (
	Local Kind = "local"
	S3    Kind = "s3"
	Azure Kind = "azure"
	HDFS  Kind = "hdfs"
	Web   Kind = "url"
)

// Location is a path in a store, with the credentials to reach it.
type Location struct {
	Kind Kind
	// Endpoint is scheme://host[:port], and for Azure may go on with an account. It is empty for local files and for
	// Amazon's own S3.
	Endpoint string
	// Bucket is also Azure's container.
	Bucket string
	// VirtualHost puts an S3 bucket's name before the endpoint's host, not in the path.
	VirtualHost bool
	Region      string
	Path        string
	Credentials Credentials
}

// Credentials are secret. With none set, a store uses the node's own if the policy allows that, or else none.
type Credentials struct {
	// Anonymous sends unsigned requests, even if the node has credentials.
	Anonymous bool
	// Key is an access key id, an Azure account, or an HDFS or web user.
	Key    string
	Secret string
	// Token is a session token, an Azure SAS, or the query string of a web address.
	Token string
	// Role is an AWS role to assume.
	Role, RoleSession, ExternalID string
	// Headers are lines of "Name: value" to send with each request.
	Headers string
	// Vendor is set if a catalog lent the credentials, and tells Policy.Renew how to ask for more. Expires is when they
	// end, in milliseconds since 1970, or 0.
	Vendor  string
	Expires int64
}

// header returns Headers.
func (c Credentials) header() http.Header {
	header := http.Header{}
	for line := range strings.Lines(c.Headers) {
		name, value, _ := strings.Cut(line, ":")
		header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header
}

// String hides the credentials from any message that they reach by mistake.
func (Credentials) String() string { return "[HIDDEN]" }

// String returns an address without secrets.
func (l Location) String() string {
	switch {
	case l.Kind == Local:
		return l.Path
	case l.Bucket == "":
		return l.Endpoint + "/" + strings.TrimPrefix(l.Path, "/")
	case l.Endpoint == "":
		return "s3://" + l.Bucket + "/" + l.Path
	}
	return l.Endpoint + "/" + l.Bucket + "/" + l.Path
}

// At returns another path in the same store.
func (l Location) At(path string) Location {
	l.Path = path
	return l
}

// Identity is the same for two locations only if they reach the same store with the same credentials.
func (l Location) Identity() [sha256.Size]byte {
	c := l.Credentials
	if c.Vendor != "" { // which lends other keys, with the same rights, to each query
		c.Key, c.Secret, c.Token = "", "", ""
	}
	text := make([]byte, 0, 256)
	for _, part := range []string{string(l.Kind), l.Endpoint, l.Bucket, c.Key, c.Secret, c.Token, c.Role, c.RoleSession, c.ExternalID, c.Headers, c.Vendor} {
		text = append(append(text, part...), 0)
	}
	if c.Anonymous {
		text = append(text, 1)
	}
	return sha256.Sum256(text)
}

// Join appends a relative path to a folder. Unlike path.Join it cleans nothing, since any key is a valid one.
func Join(folder, name string) string {
	if folder == "" || strings.HasSuffix(folder, "/") {
		return folder + name
	}
	return folder + "/" + name
}

// Parse reads an address of the given kind. Its path may hold the wildcards of a glob.
func Parse(kind Kind, address string) (Location, error) {
	if kind == Local {
		return Location{Kind: Local, Path: strings.TrimPrefix(address, "file://")}, nil
	}
	scheme, rest, _ := strings.Cut(address, "://")
	authority, path, _ := strings.Cut(rest, "/")
	if host, query, found := strings.Cut(authority, "?"); found {
		authority, path = host, "?"+query
	}
	site, err := url.Parse(scheme + "://" + authority)
	if err != nil || site.Host == "" {
		// The text is left out, since a misplaced argument may be a secret.
		return Location{}, fault.BadArguments.Errorf("the %s address must have the form scheme://host/path", kind)
	}
	l := Location{Kind: kind, Endpoint: site.Scheme + "://" + site.Host, Path: path}
	isWeb := site.Scheme == "http" || site.Scheme == "https"
	switch {
	case kind == S3:
		return parseS3(site, path)
	case kind == HDFS && site.Scheme == "hdfs":
		l.Path, l.Credentials.Key = "/"+path, site.User.Username()
	case kind == Azure && isWeb:
		path, l.Credentials.Token, _ = strings.Cut(path, "?")
		l.Endpoint, l.Path = strings.TrimSuffix(l.Endpoint+"/"+path, "/"), ""
	case kind == Web && isWeb:
		l.Path, l.Credentials.Token, _ = strings.Cut(path, "?")
		l.Credentials.Key = site.User.Username()
		l.Credentials.Secret, _ = site.User.Password()
	default:
		return Location{}, fault.BadArguments.Errorf("an address that starts with %s:// does not name %s storage", site.Scheme, kind)
	}
	return l, nil
}

func parseS3(site *url.URL, path string) (Location, error) {
	l := Location{Kind: S3, Bucket: site.Host, Path: path, VirtualHost: true}
	switch site.Scheme {
	case "s3", "s3a", "s3n":
		return l, nil
	case "gs", "gcs":
		l.Endpoint = "https://storage.googleapis.com"
		return l, nil
	case "oss":
		l.Endpoint = "https://oss.aliyuncs.com"
		return l, nil
	case "http", "https":
	default:
		return Location{}, fault.BadArguments.Errorf("an address that starts with %s:// does not name s3 storage", site.Scheme)
	}
	if strings.Contains(path, "X-Amz-Signature=") {
		return Location{}, fault.BadArguments.Errorf("read a presigned address with the url function")
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		l.Path = decoded
	}
	host := site.Host
	if at := max(strings.LastIndex(host, ".s3."), strings.LastIndex(host, ".s3-")); at > 0 {
		l.Bucket, host = host[:at], host[at+1:]
	} else {
		l.VirtualHost = false
		l.Bucket, l.Path, _ = strings.Cut(l.Path, "/")
	}
	if len(l.Bucket) < 3 || len(l.Bucket) > 63 {
		return Location{}, fault.BadArguments.Errorf("the address of an S3 bucket needs its name, of 3 to 63 characters")
	}
	l.Endpoint = site.Scheme + "://" + host
	if service, isAmazon := strings.CutSuffix(host, ".amazonaws.com"); isAmazon && !strings.Contains(service, "vpce") {
		region := strings.TrimPrefix(service[strings.LastIndex(service, ".")+1:], "s3-")
		if region == "s3" || region == "accelerate" {
			l.Endpoint, region = "", ""
		}
		l.Region = cmp.Or(l.Region, region)
	}
	return l, nil
}

// Base returns the last segment of a path.
func Base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// SplitURI returns the bucket and the path of a URI in a table's metadata.
func SplitURI(uri string) (bucket, path string) {
	scheme, rest, hasScheme := strings.Cut(uri, ":/")
	if !hasScheme || strings.Contains(scheme, "/") {
		return "", strings.TrimPrefix(uri, "./")
	}
	authority := ""
	if rest, hasAuthority := strings.CutPrefix(rest, "/"); hasAuthority {
		authority, path, _ = strings.Cut(rest, "/")
	} else {
		path = rest
	}
	if kind := KindOf(uri); kind == Local || kind == HDFS {
		return "", "/" + path
	}
	bucket, _, _ = strings.Cut(authority, "@") // Azure's container@account
	return bucket, path
}

// Reaches reports whether a URI in a table's metadata names this kind of store.
func (l Location) Reaches(uri string) bool {
	return KindOf(uri) == l.Kind || l.Kind == HDFS && strings.HasPrefix(uri, "/")
}

var schemes = map[string]Kind{
	"file": Local, "hdfs": HDFS, "viewfs": HDFS, "http": Web, "https": Web,
	"s3": S3, "s3a": S3, "s3n": S3, "gs": S3, "gcs": S3, "oss": S3,
	"abfs": Azure, "abfss": Azure, "wasb": Azure, "wasbs": Azure, "az": Azure,
}

// KindOf returns the kind of store that a URI's scheme names, or "" for an unknown one.
func KindOf(uri string) Kind {
	if scheme, _, found := strings.Cut(uri, ":/"); found && !strings.Contains(scheme, "/") {
		return schemes[strings.ToLower(scheme)]
	}
	return Local
}
