// Package openaichat is OpenAI's Chat Completions API, which most other servers speak too.
package openaichat

import (
	"fmt"
	"net/url"
	"strings"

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
	return provider.Traits{Name: "openai-chat", HistoryKey: "messages", Stream: sse.Format{}, TooLong: openai.TooLong, SystemInHistory: true}
}

func (a API) Route(u *url.URL) (provider.Route, bool) {
	return provider.Route{Provider: a}, strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/chat/completions")
}

func (API) Resembles(s provider.Sample) provider.Evidence {
	history := s.History("messages")
	usesTools := func(m rawjson.Value) bool {
		return m.Get("role").Str() == "tool" || m.Get("role").Str() == "function" || m.Has("tool_calls", "function_call")
	}
	switch opener := history.Index(0).Get("role").Str(); {
	case !history.Present():
		return provider.NoSign
	case provider.Holds(history, usesTools, "image_url", "input_audio", "file"):
		return provider.ByMessages
	case opener == "system", opener == "developer", s.Root.Get("tools").Index(0).Has("function", "custom"),
		s.Root.Has("max_completion_tokens", "response_format", "stream_options", "functions"):
		return provider.ByFields
	}
	return provider.Possible
}

func (API) TokenFraming(r *provider.Request) estimate.Framing {
	f := estimate.New(r.Model, modelname.Unknown, r.Root, r.Messages)
	f.AddTools(r.Field("functions"))
	f.Schema = r.Root.Get("response_format", "json_schema", "schema")
	return f
}

func (API) SummaryFields(like *provider.Request, system, prompt string, maxTokens int) string {
	return fmt.Sprintf(`"messages":[{"role":"system","content":%s},{"role":"user","content":%s}],%q:%d`,
		system, prompt, limitField(like), maxTokens)
}

// limitField follows the client, since compatible servers may know only the
// old name and OpenAI's newer models only the new.
func limitField(like *provider.Request) string {
	model := modelname.Parse(like.Model)
	if like.Field("max_completion_tokens").Raw() != "" || like.Field("max_tokens").Raw() == "" && model.Family == modelname.GPT && model.Reasons() {
		return "max_completion_tokens"
	}
	return "max_tokens"
}
