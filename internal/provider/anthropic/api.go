// Package anthropic is Anthropic's Messages API, at its own address or on Vertex.
package anthropic

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/internal/google"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// API is the [provider.Provider].
type API struct{ claude.Common }

func (API) Traits() provider.Traits {
	return provider.Traits{
		Name: "anthropic", HistoryKey: "messages", Stream: sse.Format{}, IndexKey: "index",
		TextBesideResults: true, ResultsFromUser: true, NoBlankBlocks: true, ObjectArguments: true,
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
	for i, m := range r.Messages {
		var message rawjson.Value
		switch {
		case m.Role == contextmgr.RoleAssistant:
		case i < len(r.Sources) && r.Sources[i].Native == m.Native:
			message = r.Sources[i].Items[0] // It is parsed already.
		default:
			message = rawjson.Of(m.Native)
		}
		f.Cites = f.Cites || slices.ContainsFunc(claude.Sources(message, "document", "search_result"), claude.Citable)
	}
	return f
}

func (API) AskForSummary(d *provider.SummaryDraft) {
	d.Drop("stop_sequences", "output_format", "output_config.format", "output_config.task_budget",
		"mcp_servers", "container", "context_management", "compaction", "thread", "resumption", "cache_control")
	d.Set("messages", `[{"role":"user","content":`+rawjson.Quote(d.Prompt)+`}]`)
	d.SetLimit("max_tokens", d.Get("thinking.budget_tokens").Int())
}

func (API) Declare(r *provider.Request, tool contextmgr.Tool) (rawjson.Value, string) {
	return r.Field("tools"), provider.Definition(tool, "input_schema")
}

// FollowUp has the next round run in the container that holds this one's files.
func (API) FollowUp(r *provider.Request, body []byte, reply rawjson.Value) []byte {
	id, asked := reply.Get("container", "id"), r.Field("container")
	if id.Str() == "" {
		return body
	}
	if asked.Kind() != rawjson.Object {
		return r.WithField(body, "container", id.Raw())
	}
	var patch rawjson.Patch
	patch.Set(asked, "id", id.Raw())
	return r.WithField(body, "container", patch.Apply(asked))
}

const betaHeader, beta = "Anthropic-Beta", provider.BindingBeta

func (API) AskToDrop(r *provider.Request, body []byte, header http.Header) ([]byte, bool) {
	settings, ok := claude.Dropping(r.Field("thinking"))
	if !ok {
		return nil, false
	}
	if betas := header.Values(betaHeader); !strings.Contains(strings.Join(betas, ","), beta) {
		header.Set(betaHeader, strings.Join(append(slices.Clone(betas), beta), ","))
	}
	return r.WithField(body, "thinking", settings), true
}

func (API) RefusalBody(r *provider.Refusal) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%s}}`, r.Type(), rawjson.Quote(r.Message))
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event {
	return sse.New("error", a.RefusalBody(r))
}
