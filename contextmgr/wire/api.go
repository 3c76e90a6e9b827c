package wire

import "github.com/winnow/winnow/internal/provider/apis"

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

// HistoryField names the field of a request that holds its messages, or is empty
// if the API is not known.
func (api API) HistoryField() string {
	if p, err := apis.Named(string(api)); err == nil {
		return p.Traits().HistoryKey
	}
	return ""
}
