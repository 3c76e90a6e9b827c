// Package gemini is Google's generateContent API.
package gemini

import (
	"cmp"
	"fmt"
	"net/url"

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
		Name: "gemini", HistoryKey: "contents", Stream: sse.Format{}, BlocksOnly: true, ResultsFromUser: true, ObjectArguments: true,
		ToolsForm: `[{"functionDeclarations":%s}]`,
		TooLong:   "The input token count (%d) exceeds the maximum number of %[3]s allowed (%[2]d).",
	}
}

func (a API) Route(u *url.URL) (provider.Route, bool) {
	model, method := google.Method(u)
	streams, events := method == "streamGenerateContent", google.AsksForEvents(u)
	return provider.Route{Provider: a, Model: model, Stream: events, Unreadable: streams && !events}, streams || method == "generateContent"
}

func (API) Unstreamed(u *url.URL) *url.URL {
	return google.Unstreamed(u, ":streamGenerateContent", ":generateContent")
}

func (API) TokenFraming(r *provider.Request) estimate.Framing {
	f := estimate.New(r.Model, modelname.Gemini, r.Root, r.Messages)
	f.Schema = r.Field("generationConfig").First("responseSchema", "response_schema", "responseJsonSchema", "response_json_schema")
	return f
}

func (API) AskForSummary(d *provider.SummaryDraft) {
	d.Drop("toolConfig", "continuationToken")
	for _, name := range []string{
		"stopSequences", "candidateCount", "responseMimeType", "responseSchema", "responseJsonSchema", "responseFormat",
		"responseModalities", "responseLogprobs", "logprobs", "speechConfig", "imageConfig", "maxOutputTokens",
	} {
		d.Drop("generationConfig." + name)
	}
	d.SetLimit("generationConfig.maxOutputTokens", d.Get("generationConfig.thinkingConfig.thinkingBudget").Int())
}

// Declare joins the client's functions. Not every model takes one beside built-in tools.
func (API) Declare(r *provider.Request, tool contextmgr.Tool) (list rawjson.Value, definition string) {
	for group := range rawjson.OneOrMany(r.Field("tools")) {
		if functions := field(group, "functionDeclarations"); functions.Len() > 0 {
			list = functions
		}
	}
	return list, provider.Definition(tool, "parameters")
}

func (API) RefusalBody(r *provider.Refusal) string {
	status := map[string]string{"rate_limit_error": "RESOURCE_EXHAUSTED", "api_error": "UNAVAILABLE"}[r.Type()]
	return fmt.Sprintf(`{"error":{"code":%d,"message":%s,"status":%q}}`, r.Status, rawjson.Quote(r.Message), cmp.Or(status, "INVALID_ARGUMENT"))
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event { return sse.New("", a.RefusalBody(r)) }
