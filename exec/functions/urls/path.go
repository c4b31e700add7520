package urls

import (
	"bytes"

	"floegate/exec/functions/scalar"
)

func init() {
	part := func(name, doc string, cut func(url []byte) []byte) { family.Add(name, "string", doc, scalar.Part(cut)) }
	part("pathFull", "Gives the path with the query and the fragment.", pathFull)
	part("path", "Gives the path.", func(url []byte) []byte { return scalar.Before(pathFull(url), "?#") })
	part("queryString", "Gives what is between ? and #.", func(url []byte) []byte { return scalar.Before(after(url, "?"), "#") })
	part("fragment", "Gives what follows #.", func(url []byte) []byte { return after(url, "#") })
	part("queryStringAndFragment", "Gives what follows ?, or else the fragment with its #.", func(url []byte) []byte {
		if bytes.IndexByte(url, '?') >= 0 {
			return after(url, "?")
		}
		return url[len(scalar.Before(url, "#")):]
	})
	part("cutFragment", "Removes the fragment.", func(url []byte) []byte { return scalar.Before(url, "#") })
	part("cutQueryStringAndFragment", "Removes the query and the fragment.", func(url []byte) []byte { return scalar.Before(url, "?#") })
	family.Add("cutQueryString", "string", "Removes the query.", scalar.Rewrite(func(out, url []byte) []byte {
		query := after(url, "?")
		return append(append(out, scalar.Before(url, "?")...), query[len(scalar.Before(query, "#")):]...)
	}))
	family.Add("URLHierarchy", "string", "Gives the URL cut after each separator of its path.", hierarchy(false))
	family.Add("URLPathHierarchy", "string", "Is URLHierarchy without the scheme and host.", hierarchy(true))
	addParameters()
	for name, form := range map[string]bool{"URLComponent": false, "URLFormComponent": true} {
		family.Add("encode"+name, "string", "Escapes text with percent signs.", scalar.Rewrite(func(out, s []byte) []byte { return escape(out, s, form) }))
		family.Add("decode"+name, "string", "Undoes escapes with percent signs.", scalar.Rewrite(func(out, s []byte) []byte { return unescape(out, s, form) }))
	}
}

func after(s []byte, stops string) []byte { return s[min(len(scalar.Before(s, stops))+1, len(s)):] }

func pathFull(url []byte) []byte {
	rest := url[len(scalar.Before(url, "/")):]
	if host, found := bytes.CutPrefix(rest, []byte("//")); found {
		return host[len(scalar.Before(host, "/")):]
	}
	return rest
}

func hierarchy(pathOnly bool) scalar.Binder {
	return func(c *scalar.Call) scalar.Bound {
		return c.Split(0, func(url []byte, _ scalar.Args, _ int, emit func([]byte)) {
			rest := afterScheme(url)
			start, end := 0, len(url)-len(rest)+len(scalar.Before(rest, "/?#"))
			if len(rest) == len(url) && !pathOnly && len(url) > 0 {
				emit(url)
				return
			} else if pathOnly {
				start = end
			} else if len(url) > 0 {
				emit(url[:min(end+1, len(url))])
			}
			for {
				if end = len(url) - len(bytes.TrimLeft(url[end:], "/?#")); end == len(url) {
					return
				}
				end += len(scalar.Before(url[end:], "/?#"))
				emit(url[start:min(end+1, len(url))])
			}
		})
	}
}

// findParameter returns where `name=value` starts and ends, or zeros.
func findParameter(url, name []byte) (start, end int) {
	for start = len(scalar.Before(url, "?#")) + 1; start < len(url); start += len(scalar.Before(url[start:], "?#&")) + 1 {
		if value, found := bytes.CutPrefix(url[start:], name); found && len(value) > 0 && value[0] == '=' {
			return start, start + len(name) + len(scalar.Before(value, "&#"))
		}
	}
	return 0, 0
}

func addParameters() {
	family.Add("extractURLParameter", "string, const string", "Gives the value of a parameter, still escaped.", func(c *scalar.Call) scalar.Bound {
		name := []byte(c.Text(1, ""))
		return c.Cut(func(url []byte, _ scalar.Args, _ int) []byte {
			start, end := findParameter(url, name)
			return url[min(start+len(name)+1, end):end]
		})
	})
	for name, stops := range map[string]string{"extractURLParameters": "", "extractURLParameterNames": "="} {
		family.Add(name, "string", "Gives those of the query and the fragment.", func(c *scalar.Call) scalar.Bound {
			return c.Split(0, func(url []byte, _ scalar.Args, _ int, emit func([]byte)) {
				for rest := after(url, "?#"); len(rest) > 0; rest = after(rest, "&#") {
					if parameter := scalar.Before(rest, "&#"); len(parameter) < len(rest) || bytes.IndexByte(parameter, '=') >= 0 {
						emit(scalar.Before(parameter, stops))
					}
				}
			})
		})
	}
	family.Add("cutURLParameter", "string, const string", "Removes a parameter.", func(c *scalar.Call) scalar.Bound {
		name := []byte(c.Text(1, ""))
		return scalar.Rewrite(func(out, url []byte) []byte {
			start, end := findParameter(url, name)
			if end > 0 && end < len(url) && url[end] == '&' {
				end++
			} else if start > 0 && url[start-1] == '&' {
				start--
			}
			return append(append(out, url[:start]...), url[end:]...)
		})(c)
	})
}

func escape(out, s []byte, form bool) []byte {
	const digits = "0123456789ABCDEF"
	for _, b := range s {
		switch {
		case isAlphanumeric(b) || b == '-' || b == '_' || b == '.' || b == '~':
			out = append(out, b)
		case b == ' ' && form:
			out = append(out, '+')
		default:
			out = append(out, '%', digits[b>>4], digits[b&15])
		}
	}
	return out
}

// unescape leaves a malformed escape as it is.
func unescape(out, s []byte, form bool) []byte {
	for i := 0; i < len(s); i++ {
		b := s[i]
		if b == '+' && form {
			b = ' '
		} else if b == '%' && i+2 < len(s) && isHex(s[i+1]) && isHex(s[i+2]) {
			b, i = hexValue(s[i+1])<<4|hexValue(s[i+2]), i+2
		}
		out = append(out, b)
	}
	return out
}

func isHex(b byte) bool { return b-'0' < 10 || b|0x20-'a' < 6 }

func hexValue(digit byte) byte { return digit&15 + 9*(digit>>6) }
