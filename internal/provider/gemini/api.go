// Package gemini is Google's generateContent API.
package gemini

import (
	"net/url"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/internal/provider/internal/google"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/modelname"
)

// API is the [provider.Provider].
type API struct{ provider.Defaults }

func (API) Traits() provider.Traits {
	return provider.Traits{
		Name: "gemini", HistoryKey: "contents", Stream: sse.Format{}, BlocksOnly: true, ResultsFromUser: true, ObjectArguments: true,
		TooLong: "The input token count (%d) exceeds the maximum number of %[3]s allowed (%[2]d).",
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
