// Package openairesponses is OpenAI's Responses API.
package openairesponses

import (
	"net/url"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// API is the [provider.Provider].
type API struct{ openai.Common }

func (API) Traits() provider.Traits {
	return provider.Traits{
		Name: "openai-responses", HistoryKey: "input", Stream: sse.Format{}, IndexKey: "output_index",
		SystemInHistory: true, HidesCut: true, ChainKey: "previous_response_id",
		TooLong: openai.TooLong, OverBudget: provider.OverBudget,
	}
}

func (a API) Route(u *url.URL) (provider.Route, bool) {
	return provider.Route{Provider: a}, strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/responses")
}

func (API) TokenFraming(r *provider.Request) estimate.Framing {
	f := estimate.New(r.Model, modelname.Unknown, r.Root, r.Messages)
	format := r.Root.Get("text", "format")
	f.Schema, f.About = format.Get("schema"), format.Get("description").Str()
	f.Serial = r.Root.Get("parallel_tool_calls").Raw() == "false"
	if f.Model.Family == modelname.GPT {
		f.Parallel, f.EncryptedOnly, f.ToolPrompt = 0, true, 8
		if early := f.Model.Before(500); early && f.Forced {
			f.ToolPrompt = 11
		} else if early {
			f.ToolPrompt = 3
		}
	}
	return f
}

func (API) AskForSummary(d *provider.SummaryDraft) {
	d.Drop("text.format", "include", "top_logprobs", "max_tool_calls", "background", "prompt", "context_management", "max_output_tokens")
	d.Set("store", "false") // nothing will refer to it
	d.SetLimit("max_output_tokens", 0)
}

func (API) Declare(r *provider.Request, tool contextmgr.Tool) (rawjson.Value, string) {
	return r.Field("tools"), provider.Definition(tool, "parameters", "type", `"function"`, "strict", "false")
}

// RefusalEvent gives the message twice: some clients read it at the top, and some under "error".
func (a API) RefusalEvent(r *provider.Refusal) provider.Event {
	return sse.New("error", `{"type":"error","message":`+rawjson.Quote(r.Message)+`,`+a.RefusalBody(r)[1:])
}
