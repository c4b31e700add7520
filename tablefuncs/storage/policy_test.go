package storage

import "testing"

func TestHostsAreJudgedWithoutDialling(t *testing.T) {
	open, listed := Policy{}, Policy{AllowedHosts: []string{"*.example.com", "store:9000", "169.254.*"}}
	for _, c := range []struct {
		policy  Policy
		address string
		allowed bool
	}{
		{open, "10.0.0.1:80", true}, {open, "anything", true},
		{open, "169.254.1.1", false}, {open, "[fe80::1%eth0]:80", false}, {open, "[::ffff:169.254.1.1]", false}, {open, "[fd00:ec2::1]", false},
		{listed, "S3.Example.com:443", true}, {listed, "store:9000", true},
		{listed, "store:9001", false}, {listed, "example.com.other.test", false}, {listed, "169.254.1.1", false},
	} {
		if err := c.policy.CheckHost(c.address); (err == nil) != c.allowed {
			t.Errorf("%s under %v: %v", c.address, c.policy.AllowedHosts, err)
		}
	}
}

func TestS3Addresses(t *testing.T) {
	for address, want := range map[string]Location{
		"s3://lake/a/t?":                             {Bucket: "lake", Path: "a/t?", VirtualHost: true},
		"http://host:9000/lake/a%20b/{1,2}":          {Endpoint: "http://host:9000", Bucket: "lake", Path: "a b/{1,2}"},
		"https://lake.s3.example.com/a/t":            {Endpoint: "https://s3.example.com", Bucket: "lake", Path: "a/t", VirtualHost: true},
		"https://lake.s3.amazonaws.com/t":            {Bucket: "lake", Path: "t", VirtualHost: true},
		"https://lake.s3-eu-west-1.amazonaws.com/t":  {Endpoint: "https://s3-eu-west-1.amazonaws.com", Region: "eu-west-1", Bucket: "lake", Path: "t", VirtualHost: true},
		"https://s3.eu-north-1.amazonaws.com/lake/t": {Endpoint: "https://s3.eu-north-1.amazonaws.com", Region: "eu-north-1", Bucket: "lake", Path: "t"},
	} {
		want.Kind = S3
		if got, err := Parse(S3, address); err != nil || got != want {
			t.Errorf("%s: got %#v, %v", address, got, err)
		}
	}
}
