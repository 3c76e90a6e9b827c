package wire

import (
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// API names a wire format.
type API string

// The formats. Servers that are compatible with one of them count as that one.
const (
	OpenAIChat      API = "openai-chat"
	OpenAIResponses API = "openai-responses"
	Anthropic       API = "anthropic"
	Gemini          API = "gemini"
	Ollama          API = "ollama"
	BedrockConverse API = "bedrock-converse"
)

// Detect returns the API that a request body, or a bare array of its messages, is
// most likely written for, or "" if it is neither. A model's name, if given, takes
// the place of the body's in telling apart formats that look alike.
func Detect(body []byte, model string) API { return API(apis.Detect(rawjson.Of(string(body)), model)) }

// HistoryField names the field of a request that holds its messages, or is empty
// if the API is not known.
func (api API) HistoryField() string {
	if p, err := apis.Named(string(api)); err == nil {
		return p.Traits().HistoryKey
	}
	return ""
}
