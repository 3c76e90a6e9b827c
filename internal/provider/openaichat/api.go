// Package openaichat is OpenAI's Chat Completions API, which most other servers speak too.
package openaichat

import (
	"net/url"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/modelname"
)

// API is the [provider.Provider].
type API struct{ openai.Chat }

func (API) Traits() provider.Traits {
	return provider.Traits{Name: "openai-chat", HistoryKey: "messages", Stream: sse.Format{}, TooLong: openai.TooLong, OverBudget: provider.OverBudget, SystemInHistory: true, CacheMarker: provider.CacheControl}
}

func (a API) Route(u *url.URL) (provider.Route, bool) {
	return provider.Route{Provider: a}, strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/chat/completions")
}

func (API) TokenFraming(r *provider.Request) estimate.Framing {
	f := estimate.New(r.Model, modelname.Unknown, r.Root, r.Messages)
	f.AddTools(r.Field("functions"))
	format := r.Root.Get("response_format", "json_schema")
	f.Schema, f.About = format.Get("schema"), format.Get("description").Str()
	return f
}

func (API) AskForSummary(d *provider.SummaryDraft) {
	d.Drop("functions", "function_call", "response_format", "stop", "n", "logprobs", "top_logprobs", "logit_bias", "prediction",
		"modalities", "audio", "web_search_options", "max_tokens", "max_completion_tokens", "continue_final_message", "add_generation_prompt",
		"grammar", "json_schema", "structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar")
	names := limitFields(d.Like)
	if d.Refused(names[0]) {
		names[0] = names[1]
	}
	// Gateways pass on Claude's thinking budget, which the limit must exceed.
	d.SetLimit(names[0], max(d.Get("thinking.budget_tokens").Int(), d.Get("reasoning.max_tokens").Int()))
}

// limitFields puts the client's name first, since compatible servers may know
// only the old one and OpenAI's newer models only the new.
func limitFields(like *provider.Request) [2]string {
	model := modelname.Parse(like.Model)
	if like.Field("max_completion_tokens").Raw() != "" || like.Field("max_tokens").Raw() == "" && model.Family == modelname.GPT && model.Reasons() {
		return [2]string{"max_completion_tokens", "max_tokens"}
	}
	return [2]string{"max_tokens", "max_completion_tokens"}
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event { return sse.New("", a.RefusalBody(r)) }
