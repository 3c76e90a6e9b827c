package main

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/winnow/winnow/examples/internal/hostguard"
)

// tokenVariable is no flag, since any user of a machine can read a command line.
const tokenVariable = "WINNOW_INSPECT_TOKEN"

// inspectRoutes is what the -inspect address serves. Only the page holds conversations.
func (o options) inspectRoutes(page, metrics, health http.Handler) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("/", o.requireToken(page))
	routes.Handle("GET /metrics", metrics)
	routes.Handle("GET /healthz", health)
	return o.guardInspector(routes)
}

func (o options) servesInspector() bool { return o.inspectToken != "" || hostguard.Loopback(o.inspect) }

// requireToken takes the token as a bearer's, or as the password that a browser asks for.
func (o options) requireToken(next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(o.inspectToken))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, basic := r.BasicAuth()
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !basic && strings.EqualFold(scheme, "Bearer") {
			given = token
		}
		got := sha256.Sum256([]byte(given))
		switch {
		case !o.servesInspector():
			http.Error(w, "Off loopback, the inspector is served only if the proxy is started with "+tokenVariable+" set.", http.StatusForbidden)
		case o.inspectToken != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			w.Header().Set("WWW-Authenticate", `Basic realm="Winnow inspector", charset="UTF-8"`)
			http.Error(w, "Give the value of "+tokenVariable+" as the password, with any user name, or as a bearer token.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
