// Package apis lists the providers. To add an API, write its package and put it in [All].
package apis

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/anthropic"
	"github.com/winnow/winnow/internal/provider/bedrockconverse"
	"github.com/winnow/winnow/internal/provider/gemini"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/ollama"
	"github.com/winnow/winnow/internal/provider/openaichat"
	"github.com/winnow/winnow/internal/provider/openairesponses"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// All returns every API. Among equals the earlier wins, so the commonest is first, and
// Converse comes before Anthropic's, which takes any "system" field for its own.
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

// Detect names the API that a request or a bare history most resembles, if any.
func Detect(root rawjson.Value, model string) (name string) {
	sample, best := provider.Sample{Root: root, Model: modelname.Parse(cmp.Or(model, root.Get("model").Str()))}, provider.NoSign
	for _, p := range All() {
		if evidence := p.Resembles(sample); evidence > best {
			name, best = p.Traits().Name, evidence
		}
	}
	return name
}
