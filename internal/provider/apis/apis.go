// Package apis lists the providers. To add an API, write its package and put it in [All].
package apis

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/anthropic"
	"github.com/winnow/winnow/internal/provider/bedrockconverse"
	"github.com/winnow/winnow/internal/provider/gemini"
	"github.com/winnow/winnow/internal/provider/ollama"
	"github.com/winnow/winnow/internal/provider/openaichat"
	"github.com/winnow/winnow/internal/provider/openairesponses"
)

// All returns every API, the commonest first.
func All() []provider.Provider {
	return []provider.Provider{openaichat.API{}, openairesponses.API{}, bedrockconverse.API{}, anthropic.API{}, gemini.API{}, ollama.API{}}
}

// Named returns the API with that name.
func Named(name string) (provider.Provider, error) {
	var names []string
	for _, p := range All() {
		if p.Traits().Name == name {
			return p, nil
		}
		names = append(names, p.Traits().Name)
	}
	last := len(names) - 1
	return nil, fmt.Errorf("unknown API %q: want %s or %s", name, strings.Join(names[:last], ", "), names[last])
}

// Route reports whether a POST to u asks a model for a reply. If not, the route
// has the commonest API, in whose form to write an error.
func Route(u *url.URL) (provider.Route, bool) {
	for _, p := range All() {
		if route, ok := p.Route(u); ok {
			return route, true
		}
	}
	return provider.Route{Provider: All()[0]}, false
}
