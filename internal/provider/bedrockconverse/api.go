// Package bedrockconverse is Amazon Bedrock's Converse API.
package bedrockconverse

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/internal/eventstream"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// API is the [provider.Provider].
type API struct{ claude.Common }

// modelFields holds settings that Bedrock hands to the model, in the model's own terms.
const modelFields = "additionalModelRequestFields"

// Traits does not claim that text may stand beside results, which only some models allow.
func (API) Traits() provider.Traits {
	return provider.Traits{
		Name: "bedrock-converse", HistoryKey: "messages", Stream: eventstream.Format{}, IndexKey: "contentBlockIndex",
		ResultsFromUser: true, BlocksOnly: true, NoBlankBlocks: true, ObjectArguments: true,
		OverBudget: provider.OverBudget,
		TooLong:    "Input is too long for requested model. The prompt is too long: %d %[3]s > %[2]d maximum.",

		CacheMarker: provider.CachePoint, ToolsKey: "toolConfig", ToolsForm: `{"tools":%s}`,
	}
}

// Route leaves alone a request that is signed in its URL, and one for a stored prompt,
// which may have no system prompt or tools of its own.
func (a API) Route(u *url.URL) (provider.Route, bool) {
	const models = "/model/"
	path, streams := strings.CutSuffix(strings.TrimSuffix(u.Path, "/"), "-stream")
	path, converses := strings.CutSuffix(path, "/converse")
	at := strings.LastIndex(path, models)
	if !converses || at < 0 {
		return provider.Route{}, false
	}
	model := path[at+len(models):] // An ARN has slashes of its own.
	return provider.Route{Provider: a, Model: model, Stream: streams}, !strings.Contains(model, ":prompt/") && !u.Query().Has("X-Amz-Signature")
}

func (API) Unstreamed(u *url.URL) *url.URL {
	trim := func(path string) string { return strings.TrimSuffix(strings.TrimSuffix(path, "/"), "-stream") }
	whole := *u
	whole.Path, whole.RawPath = trim(u.Path), trim(u.RawPath)
	return &whole
}

// Field finds the tools where this API keeps them.
func (API) Field(root rawjson.Value, name string) rawjson.Value {
	if name == "tools" {
		return cmp.Or(root.Get("toolConfig", name), root.Get(name))
	}
	return root.Get(name)
}

// thinking returns Claude's settings for it, which go by two names.
func thinking(root rawjson.Value) rawjson.Value {
	return root.Get(modelFields).First("thinking", "reasoning_config")
}

func (API) TokenFraming(r *provider.Request) estimate.Framing {
	f := estimate.New(r.Model, modelname.Claude, r.Root.Get("toolConfig"), r.Messages)
	f.AddTools(r.Root.Get(modelFields, "tools"))
	f.Schema = rawjson.Of(r.Root.Get("outputConfig", "textFormat", "structure", "jsonSchema", "schema").Str())
	f.Thinking = thinking(r.Root).Get("type").Str() == "enabled"
	return f
}

// AskToDrop names the beta in the body, since Bedrock passes on no header.
func (API) AskToDrop(r *provider.Request, body []byte, _ http.Header) ([]byte, bool) {
	fields := r.Root.Get(modelFields)
	if !fields.Present() {
		fields = rawjson.Of("{}")
	}
	settings, ok := claude.Dropping(fields.Get("thinking"))
	betas := fields.Get("anthropic_beta")
	if !ok || fields.Has("reasoning_config") || betas.Present() && betas.Kind() != rawjson.Array {
		return nil, false
	}
	var patch rawjson.Patch
	patch.Set(fields, "thinking", settings)
	if beta := rawjson.Quote(provider.BindingBeta); !betas.Present() {
		patch.Set(fields, "anthropic_beta", "["+beta+"]")
	} else if !strings.Contains(betas.Raw(), beta) {
		patch.Append(betas, beta)
	}
	return r.WithField(body, modelFields, patch.Apply(fields)), true
}

// AskForSummary can do without toolConfig, as the steps are quoted in text.
func (API) AskForSummary(d *provider.SummaryDraft) {
	d.Drop("toolConfig", "outputConfig.textFormat", "inferenceConfig.stopSequences", "inferenceConfig.maxTokens", "additionalModelResponseFieldPaths")
	for _, name := range []string{"tools", "tool_choice", "max_tokens", "stop_sequences", "response_format", "output_format", "output_config.format", "context_management"} {
		d.Drop(modelFields + "." + name)
	}
	d.SetLimit("inferenceConfig.maxTokens", max(d.Get(modelFields+".thinking.budget_tokens").Int(), d.Get(modelFields+".reasoning_config.budget_tokens").Int()))
}

func (API) Declare(r *provider.Request, tool contextmgr.Tool) (rawjson.Value, string) {
	tool.Parameters = []byte(rawjson.NewObject("json", string(tool.Parameters)))
	return r.Root.Get("toolConfig", "tools"), rawjson.NewObject("toolSpec", provider.Definition(tool, "inputSchema"))
}

// exception names a refusal. A stream has these four, and no others that would suit.
func exception(r *provider.Refusal) string {
	switch {
	case r.Type() == "rate_limit_error":
		return "ThrottlingException"
	case r.Type() != "api_error":
		return "ValidationException"
	case r.Status == http.StatusServiceUnavailable:
		return "ServiceUnavailableException"
	}
	return "InternalServerException"
}

func (API) LabelRefusal(r *provider.Refusal, header http.Header) {
	header.Set("X-Amzn-Errortype", exception(r))
}

func (API) RefusalBody(r *provider.Refusal) string {
	return rawjson.NewObject("message", rawjson.Quote(r.Message))
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event {
	name := exception(r)
	return eventstream.NewException(strings.ToLower(name[:1])+name[1:], a.RefusalBody(r))
}
