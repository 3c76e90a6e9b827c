// Package ollama is Ollama's own chat API.
package ollama

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/internal/provider/internal/ndjson"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// API is the [provider.Provider].
type API struct{ openai.Chat }

// cutSwitch has a sibling, "shift", which is left alone: changing it reloads the model.
const cutSwitch = "truncate"

func (API) Traits() provider.Traits {
	return provider.Traits{
		Name: "ollama", HistoryKey: "messages", Stream: ndjson.Format{}, SystemInHistory: true, CutSwitch: cutSwitch, ObjectArguments: true,
		OverBudget: provider.OverBudget,
		TooLong:    "the input length exceeds the context length: request (%d %[3]s) exceeds the available context size (%[2]d %[3]s).",
	}
}

func (a API) Route(u *url.URL) (provider.Route, bool) {
	return provider.Route{Provider: a, Hosted: u.Hostname() == "ollama.com"}, strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/api/chat")
}

// TokenFraming leaves out "format", which steers the sampler and is not in the prompt.
func (API) TokenFraming(r *provider.Request) estimate.Framing {
	return estimate.New(r.Model, modelname.Unknown, r.Root, r.Messages)
}

// AskForSummary keeps the other options, since a change in num_ctx reloads the model.
func (API) AskForSummary(d *provider.SummaryDraft) {
	d.Drop("format", "logprobs", "top_logprobs", "_debug_render_only", "options.stop", "options.num_predict")
	if !d.Streams() {
		d.Set("stream", "false")
	}
	d.Set(cutSwitch, "false")
	// A model thinks unless told not to, out of the output limit. GPT-OSS can only think less.
	if modelname.Parse(d.Like.Model).Has("oss") {
		d.Set("think", `"low"`)
	} else {
		d.Set("think", "false")
	}
	d.SetLimit("options.num_predict", 0)
	// A reply that fills the window does not stop: it pushes out the text to be summarised.
	const fewBytesPerToken = 3
	window := d.Like.Window
	if room := max(window/4, window-(len(d.System)+len(d.Prompt))/fewBytesPerToken); window > 0 && room < d.Limit() {
		d.Set("options.num_predict", strconv.Itoa(room))
	}
}

// RefusalBody is one line, since clients read even a whole reply line by line.
func (API) RefusalBody(r *provider.Refusal) string {
	return rawjson.NewObject("error", rawjson.Quote(r.Message))
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event { return ndjson.New(a.RefusalBody(r)) }
