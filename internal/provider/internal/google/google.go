// Package google reads the URLs of Google's hosts, which serve more than one API.
package google

import (
	"net/url"
	"strings"
)

// Method splits a path that ends in "model:method".
func Method(u *url.URL) (model, method string) {
	path := strings.TrimSuffix(u.Path, "/")
	model, method, _ = strings.Cut(path[strings.LastIndex(path, "/")+1:], ":")
	return model, method
}

// AsksForEvents reports whether the reply will come as server-sent events.
func AsksForEvents(u *url.URL) bool { return u.Query().Get("alt") == "sse" }

// Unstreamed returns u with the method that answers in one piece.
func Unstreamed(u *url.URL, streamed, method string) *url.URL {
	whole := *u
	whole.Path, whole.RawPath = strings.ReplaceAll(u.Path, streamed, method), strings.ReplaceAll(u.RawPath, streamed, method)
	if query := u.Query(); AsksForEvents(u) {
		query.Del("alt")
		whole.RawQuery = query.Encode()
	}
	return &whole
}
