// Package hostguard keeps a local server from answering under someone else's
// name. Without it, a web page could point its own domain at this machine and
// read the server's pages as if they were its own (DNS rebinding).
package hostguard

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Only passes on the requests whose Host is the one in listen, the address
// given to [net.Listen], and refuses the rest with status 403.
//
// Loopback addresses and "localhost" stand for each other. A server on every
// interface, such as ":8080", answers to those and to any IP address, but to no
// other name. Ports are not compared, so forwarding one works.
func Only(listen string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !Answers(listen, r) {
			http.Error(w, "this server answers only to the host name it listens on", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Answers reports whether [Only] would pass r on, or its Host is among allowed.
func Answers(listen string, r *http.Request, allowed ...string) bool {
	return answersTo(hostName(listen), hostName(r.Host)) || among(allowed, r.Host)
}

// CrossSite reports whether a browser sent r for a page that is neither on this
// machine nor from an allowed host.
func CrossSite(r *http.Request, allowed ...string) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		page, err := url.Parse(origin)
		return err != nil || !isLoopback(hostName(page.Host)) && !among(allowed, page.Host)
	}
	return r.Header.Get("Sec-Fetch-Site") == "cross-site"
}

// Loopback reports whether only this machine can reach a server on listen.
func Loopback(listen string) bool { return isLoopback(hostName(listen)) }

func among(allowed []string, host string) bool {
	return slices.ContainsFunc(allowed, func(name string) bool { return hostName(name) == hostName(host) })
}

func answersTo(own, asked string) bool {
	if ip, err := netip.ParseAddr(own); own == "" || err == nil && ip.IsUnspecified() {
		_, err := netip.ParseAddr(asked)
		return err == nil || isLoopback(asked)
	}
	return asked == own || isLoopback(own) && isLoopback(asked)
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

func hostName(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(address, "[]"), "."))
}
