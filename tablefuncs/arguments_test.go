package tablefuncs

import (
	"strings"
	"testing"

	"floegate/exec/fault"
	"floegate/exec/source"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/tablefuncs/storage"
)

// callOf reads arguments between bars. "key:=value" names one, and a leading @ makes it a bare word.
func callOf(spelled string) (call source.Call) {
	for part := range strings.SplitSeq(spelled, "|") {
		var arg source.Arg
		if name, value, named := strings.Cut(part, ":="); named {
			arg.Name, part = name, value
		}
		if word, bare := strings.CutPrefix(part, "@"); bare {
			arg.Identifier = word
		} else {
			arg.Value = vector.OfStrings(types.Of(types.String), part)
		}
		call.Args = append(call.Args, arg)
	}
	return call
}

// FuzzArguments only reads arguments. It opens no store.
func FuzzArguments(f *testing.F) {
	const secret, home = "hunter2-of-the-collection", "http://store.example"
	kinds := []storage.Kind{storage.S3, storage.Azure, storage.HDFS, storage.Local, storage.Web}
	for kind, seeds := range [][]string{
		{
			"https://lake.s3.example.com/a/t|key|secret|token|CSV|a Int8, b Array(Tuple(x Decimal(9, 2)))|gzip", "s3://lake/t|@NOSIGN|Parquet",
			"@lake|filename:=orders|format:=auto", "@lake|url:=http://other.example/lake", "storage_type:=hdfs|hdfs://user@host.example:9000/t",
		},
		{"AccountName=a;AccountKey=a2V5;EndpointSuffix=example|box|t/*.csv|CSV|auto|a Enum8('x' = 1)", "https://a.example/b?sig=1|box|t|name|key"},
		{"hdfs://host.example/t|TSV|gzip"},
		{"file:///a/{1..3}.csv|CSV|`a b` Nullable(DateTime64(3, 'UTC'))"},
		{"https://user:word@host.example/a.csv?x=1|headers:=A: b"},
	} {
		for _, seed := range seeds {
			f.Add(uint8(kind), false, seed)
			f.Add(uint8(kind), true, "swarm|"+seed)
		}
	}
	node, err := NewEnvironment(Options{Collections: map[string]Collection{"lake": {
		"url": {Text: home + "/lake/"}, "access_key_id": {Text: "key"}, "secret_access_key": {Text: secret},
	}}})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, kind uint8, clustered bool, spelled string) {
		s := signature{kind: kinds[int(kind)%len(kinds)], anyStorage: kind == 0, clustered: clustered}
		target, err := s.target(node.Attach(t.Context()), callOf(spelled))
		if err == nil {
			_, err = (&request{Target: target}).declaredFields()
		}
		switch {
		case strings.Contains(spelled, secret):
		case err != nil && (fault.CodeOf(err) == fault.StdException || strings.Contains(err.Error(), secret)):
			t.Errorf("the error has no code, or shows a secret: %v", err)
		case target.Location.Credentials.Secret == secret && target.Location.Endpoint != home && err == nil:
			t.Errorf("the collection's secret would go to %s", target.Location)
		}
	})
}
