// Package urls holds the functions of URLs and network addresses. Like ClickHouse's, they scan and do not validate.
package urls

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/net/publicsuffix"

	"floegate/exec/functions/scalar"
)

const family scalar.Family = "URLs"

func init() {
	for suffix, s := range map[string]scanner{"": {}, "RFC": {passwords: true}} {
		note := "."
		if s.passwords {
			note = ", allowing a password before the host."
		}
		add := func(name, doc string, part func(url []byte) []byte) {
			family.Add(name+suffix, "string", "Gives "+doc+note, scalar.Part(part))
		}
		add("domain", "the host", s.host)
		add("domainWithoutWWW", "the host without a leading www", s.bareHost)
		add("topLevelDomain", "the host's last label", s.topLevel)
		add("firstSignificantSubdomain", "the label before the public suffix", func(url []byte) []byte { return scalar.Before(registered(s.bareHost(url)), ".") })
		add("cutToFirstSignificantSubdomain", "the host from that label on", func(url []byte) []byte { return registered(s.bareHost(url)) })
		add("cutToFirstSignificantSubdomainWithWWW", "the same, counting www as a label", func(url []byte) []byte { return registered(s.host(url)) })
		family.Add("port"+suffix, "string, const integer?", "Gives the port, or a default"+note, func(c *scalar.Call) scalar.Bound {
			absent := uint16(c.Int(1, 0))
			return scalar.Measure(func(url []byte) uint16 {
				host, rest := s.split(url)
				digits, found := bytes.CutPrefix(scalar.Before(rest, "/?#"), []byte(":"))
				if port, err := strconv.ParseUint(string(digits), 10, 16); host != nil && found && err == nil {
					return uint16(port)
				}
				return absent
			})(c)
		})
	}
	family.Add("protocol", "string", "Gives the scheme.", scalar.Part(func(url []byte) []byte {
		if size := schemeSize(url); size+4 < len(url) && url[size] == ':' {
			return url[:size]
		}
		return nil
	}))
	family.Add("netloc", "string", "Gives the user, password, host and port.", scalar.Part(func(url []byte) []byte { return scalar.Before(afterScheme(url), "/?#") }))
	family.Add("cutWWW", "string", "Removes a leading www from the host.", scalar.Rewrite(func(out, url []byte) []byte {
		host, rest := scanner{passwords: true}.split(url)
		if !bytes.HasPrefix(host, www) || len(afterScheme(url)) == len(url) {
			return append(out, url...)
		}
		start := len(url) - len(rest) - len(host)
		return append(append(out, url[:start]...), url[start+len(www):]...)
	}))
}

var www = []byte("www.")

func isLetter(b byte) bool       { return b|0x20-'a' < 26 }
func isAlphanumeric(b byte) bool { return isLetter(b) || b-'0' < 10 }

func schemeSize(url []byte) (size int) {
	for size < len(url) && (isLetter(url[size]) || size > 0 && (isAlphanumeric(url[size]) || strings.IndexByte("+-.", url[size]) >= 0)) {
		size++
	}
	return size
}

func afterScheme(url []byte) []byte {
	size := schemeSize(url)
	if size > 0 && size < len(url) && url[size] == ':' {
		size++
	} else {
		size = 0
	}
	if rest, found := bytes.CutPrefix(url[size:], []byte("//")); found {
		return rest
	}
	return url
}

type scanner struct{ passwords bool }

// hostStops marks the bytes at which the scan of a host has something to do.
var hostStops = func() (stops [256]bool) {
	for _, b := range []byte(".:/?#@ \t<>%{}|\\^~[];=&") {
		stops[b] = true
	}
	return stops
}()

// split returns the host and what follows it. A host has a dot, but not at its end.
func (s scanner) split(url []byte) (host, rest []byte) {
	url = afterScheme(url)
	if s.passwords {
		url = url[bytes.LastIndexByte(scalar.Before(url, "/?#"), '@')+1:]
	}
	start, end, dot := 0, 0, -1
scan:
	for ; end < len(url); end++ {
		if !hostStops[url[end]] {
			continue
		}
		switch url[end] {
		case '.':
			dot = end
		case '@':
			start = end + 1
		case ':', '/', '?', '#':
			break scan
		default:
			return nil, nil
		}
	}
	if dot < 0 || dot == end-1 {
		return nil, nil
	}
	return url[start:end], url[end:]
}

func (s scanner) host(url []byte) []byte {
	host, _ := s.split(url)
	return host
}

func (s scanner) bareHost(url []byte) []byte { return bytes.TrimPrefix(s.host(url), www) }

func (s scanner) topLevel(url []byte) []byte {
	host := s.host(url)
	if label := host[bytes.LastIndexByte(host, '.')+1:]; len(label) > 0 && label[0] > '9' {
		return label
	}
	return nil
}

func lastLabels(host []byte, count int) []byte {
	start := len(host)
	for ; count > 0 && start >= 0; count-- {
		start = bytes.LastIndexByte(host[:start], '.')
	}
	return host[start+1:]
}

// registered returns the last two labels, or three if two are a public suffix such as co.uk.
func registered(host []byte) []byte {
	two := lastLabels(host, 2)
	if suffix, _ := publicsuffix.PublicSuffix(string(two)); len(suffix) == len(two) {
		return lastLabels(host, 3)
	}
	return two
}
