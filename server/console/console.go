// Package console is the web page at /play. It needs no network but the node that served it.
package console

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed page
var embedded embed.FS

// policy keeps a value that somehow became markup from running or loading anything.
const policy = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Handler serves /play and the files below it.
func Handler() http.Handler {
	page, _ := fs.Sub(embedded, "page")
	files := http.StripPrefix("/play/", http.FileServerFS(page))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Security-Policy", policy); r.URL.Path == "/play" {
			http.ServeFileFS(w, r, page, "console.html")
			return
		}
		files.ServeHTTP(w, r)
	})
}
