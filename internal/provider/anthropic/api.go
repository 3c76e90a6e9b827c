// Package anthropic is Anthropic's Messages API, at its own address or on Vertex.
package anthropic

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/internal/provider/internal/google"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// API is the [provider.Provider].
type API struct{ provider.Defaults }

func (API) Traits() provider.Traits {
	return provider.Traits{
		Name: "anthropic", HistoryKey: "messages", Stream: sse.Format{}, TextBesideResults: true, ResultsFromUser: true, NoBlankBlocks: true, ObjectArguments: true,
		TooLong: "prompt is too long: %d %[3]s > %[2]d maximum.",

		CacheMarker: provider.CacheControl, AlwaysMarks: true, NoCalls: `{"type":"none"}`,
	}
}

func (a API) Route(u *url.URL) (provider.Route, bool) {
	if model, method := google.Method(u); method == "rawPredict" || method == "streamRawPredict" {
		return provider.Route{Provider: a, Model: model, Stream: google.AsksForEvents(u)},
			strings.Contains(u.Path, "/publishers/anthropic/") && model != "count-tokens"
	}
	return provider.Route{Provider: a}, strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/v1/messages")
}

func (API) Unstreamed(u *url.URL) *url.URL {
	return google.Unstreamed(u, ":streamRawPredict", ":rawPredict")
}

func (API) TokenFraming(r *provider.Request) estimate.Framing {
	f := estimate.New(r.Model, modelname.Claude, r.Root, r.Messages)
	f.Schema = cmp.Or(r.Root.Get("output_config", "format", "schema"), r.Root.Get("output_format", "schema"))
	f.Thinking = r.Root.Get("thinking", "type").Str() == "enabled"
	f.Cites = slices.ContainsFunc(r.Messages, func(m contextmgr.Message) bool {
		return strings.Contains(m.Native, `"citations"`) && asksForCitations(rawjson.Of(m.Native))
	})
	return f
}

// asksForCitations looks through a message or a block, and the blocks within it.
func asksForCitations(v rawjson.Value) bool {
	for _, block := range v.Get("content").Elements() {
		if asksForCitations(block) {
			return true
		}
	}
	return v.Get("citations", "enabled").Bool()
}

func (API) AskForSummary(d *provider.SummaryDraft) {
	d.Drop("stop_sequences", "output_format", "output_config.format", "output_config.task_budget",
		"mcp_servers", "container", "context_management", "compaction", "thread", "resumption", "cache_control")
	d.Set("messages", `[{"role":"user","content":`+rawjson.Quote(d.Prompt)+`}]`)
	d.SetLimit("max_tokens", d.Get("thinking.budget_tokens").Int())
}
