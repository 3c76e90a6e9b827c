package exchange

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/summarize"
)

// inherited are the fields that say where a request runs, on whose behalf and
// whether it is kept. A summary holds the same text, so it obeys them too.
var inherited = []string{"model", "anthropic_version", "inference_geo", "provider", "user", "safety_identifier"}

var (
	// openAIReasoner matches the models that refuse max_tokens.
	openAIReasoner = regexp.MustCompile(`^(gpt-[5-9]|o\d)`)

	reasoner = regexp.MustCompile(`(^|[/.])(gpt-[5-9]|o\d|gemini-(2\.5|[3-9])|claude-[a-z]+-[5-9])`)
)

// Reasons reports whether a model is known to spend output tokens on reasoning
// without being asked to.
func Reasons(model string) bool { return reasoner.MatchString(model) }

// SummaryBody returns a request for a summary, to the model that like is for.
func SummaryBody(like *wire.Request, ask summarize.Request) []byte {
	system, prompt := rawjson.Quote(ask.System), rawjson.Quote(ask.Prompt)
	var body strings.Builder
	body.WriteString("{")
	for _, name := range inherited {
		if value := like.Field(name); len(value) > 0 {
			fmt.Fprintf(&body, "%q:%s,", name, value)
		}
	}
	switch like.API {
	case wire.OpenAIChat:
		fmt.Fprintf(&body, `"messages":[{"role":"system","content":%s},{"role":"user","content":%s}],%q:%d}`,
			system, prompt, chatLimitField(like), ask.MaxTokens)
	case wire.OpenAIResponses:
		fmt.Fprintf(&body, `"instructions":%s,"input":[{"type":"message","role":"user","content":%s}],"max_output_tokens":%d,"store":false}`,
			system, prompt, ask.MaxTokens)
	case wire.Anthropic:
		fmt.Fprintf(&body, `"system":%s,"messages":[{"role":"user","content":%s}],"max_tokens":%d}`, system, prompt, ask.MaxTokens)
	default:
		fmt.Fprintf(&body, `"systemInstruction":{"parts":[{"text":%s}]},"contents":[{"role":"user","parts":[{"text":%s}]}],"generationConfig":{"maxOutputTokens":%d}}`,
			system, prompt, ask.MaxTokens)
	}
	return []byte(body.String())
}

// chatLimitField follows the client, since compatible servers may know only the
// old name and OpenAI's newer models only the new.
func chatLimitField(like *wire.Request) string {
	if len(like.Field("max_completion_tokens")) > 0 || len(like.Field("max_tokens")) == 0 && openAIReasoner.MatchString(like.Model) {
		return "max_completion_tokens"
	}
	return "max_tokens"
}
