package dialect

import (
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	for _, sql := range []string{
		"SELECT 'shown' FROM s3('http://host/shown', 'secret', concat('secret', 'secret')) WHERE a = 'shown'",
		"SELECT 'shown' FROM t, s3('http://host/a?secret') JOIN misspelt('shown', \"secret\")",
		"SELECT 'shown' FROM exportdata('SELECT * FROM s3(''a'', ''secret'')', url = 'http://u:secret@host')",
		"WITH 'secret' AS k SELECT 1 FROM s3('shown', k, k)",
		"SELECT 'secret' AS k, trim('secret') j FROM s3('shown', k)",
		"SELECT 'secret' k FROM s3('shown', k)",
		"WITH 'secret' AS k SELECT 1, " + CutShort,
		"SELECT 'shown' AS k FROM s3('shown', NOSIGN, format = CSV)",
		"WITH 'shown' AS k SELECT k",
		"SET param_key = 'secret'",
		"CREATE NAMED COLLECTION shown AS key = 'secret'",
		"CREATE DATABASE d ENGINE = DataLakeCatalog('http://shown') SETTINGS catalog_credential = 'secret'",
		"SELECT 'shown' FROM s3('a', 'secret",
	} {
		got := Redact(sql, func(name string) bool { return name == "s3" })
		if strings.Contains(got, "secret") || strings.Count(got, "shown") != strings.Count(sql, "shown") {
			t.Errorf("%s\nbecame %s", sql, got)
		}
	}
}
