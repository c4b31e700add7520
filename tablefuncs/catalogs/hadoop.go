package catalogs

import (
	"cmp"
	"strings"
)

// HadoopOptions reads the keys of a Hadoop configuration that say how to reach S3 or Azure.
func HadoopOptions[Text ~string](properties map[string]Text) Options {
	property := func(name string) string { return string(cmp.Or(properties["fs.s3a."+name], properties["fs.s3."+name])) }
	endpoint := property("endpoint")
	if endpoint != "" && !strings.Contains(endpoint, "://") {
		scheme := "https://"
		if property("connection.ssl.enabled") == "false" {
			scheme = "http://"
		}
		endpoint = scheme + endpoint
	}
	o := Options{
		Key: cmp.Or(property("access.key"), property("awsAccessKeyId")), Secret: cmp.Or(property("secret.key"), property("awsSecretAccessKey")),
		Settings: map[string]string{"storage_endpoint": endpoint, "region": property("endpoint.region")},
	}
	for name, secret := range properties {
		if host, isAzure := strings.CutPrefix(name, "fs.azure.account.key."); isAzure && o.Key == "" {
			o.Key, _, _ = strings.Cut(host, ".")
			o.Secret = string(secret)
		}
	}
	return o
}
