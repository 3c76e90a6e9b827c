package main

import (
	"fmt"
	"net/http"

	"github.com/winnow/winnow/examples/internal/hostguard"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
)

// guard keeps web pages from using a proxy that is meant for this machine alone.
func (o options) guard(next http.Handler) http.Handler {
	if !hostguard.Loopback(o.listen) {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !hostguard.Answers(o.listen, r, o.allowedHosts...):
			refuse(w, r, forbidden("to the host name", r.Host))
		case hostguard.CrossSite(r, o.allowedHosts...):
			refuse(w, r, forbidden("a web page from", r.Header.Get("Origin")))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// guardInspector looks only at the name. The inspector refuses cross-site changes itself.
func (o options) guardInspector(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hostguard.Answers(o.inspect, r, o.allowedHosts...) {
			http.Error(w, forbidden("to the host name", r.Host).Message, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// accountGuard refuses a request for a reply that does not name one account, as all
// such requests would share their conversations. It comes after the forwarder, which
// drops some headers.
type accountGuard struct {
	header string
	next   http.RoundTripper
}

func (g accountGuard) RoundTrip(r *http.Request) (*http.Response, error) {
	route, asksModel := apis.Route(r.URL)
	names := r.Header.Values(g.header)
	if g.header == "" || !asksModel || r.Method != http.MethodPost || len(names) == 1 && names[0] != "" {
		return g.next.RoundTrip(r)
	}
	if r.Body != nil {
		r.Body.Close()
	}
	refusal := provider.Refusal{Status: http.StatusBadRequest, Message: fmt.Sprintf("Winnow's proxy needs one %s header, to name the account.", g.header)}
	return refusal.Response(route.Provider, r), nil
}

func forbidden(what, name string) *provider.Refusal {
	return &provider.Refusal{
		Status:  http.StatusForbidden,
		Message: fmt.Sprintf("Winnow's proxy does not answer %s %.200q. To allow a name, start it with -allow-host NAME.", what, name),
	}
}
