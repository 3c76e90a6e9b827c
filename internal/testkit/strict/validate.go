// Package strict checks requests as the providers do, and serves a fake
// provider that refuses what they would refuse. Its replies are scripted.
//
// It imports nothing else of Winnow, so that a misreading of a wire format in
// the library is not repeated in the check.
package strict

import (
	"fmt"
	"regexp"
	"strconv"
)

// The APIs that the package knows.
const (
	OpenAIChat      = "openai-chat"
	OpenAIResponses = "openai-responses"
	Anthropic       = "anthropic"
	Gemini          = "gemini"
	Ollama          = "ollama"
	BedrockConverse = "bedrock-converse"
)

// A Violation is a reason for which a provider would answer 400.
type Violation struct {
	Rule    string // a stable name, such as "orphan-result"
	Message string // what is wrong, and where
}

func (v *Violation) Error() string { return v.Rule + ": " + v.Message }

func violation(rule, format string, args ...any) error {
	return &Violation{Rule: rule, Message: fmt.Sprintf(format, args...)}
}

// Validate returns a [*Violation] for the first structural rule that body
// breaks. Rules that depend on the model read the body's "model" field, also
// for Gemini and Converse. Those that depend on what a server issued earlier,
// such as whether a signature is genuine, are left to [Provider].
func Validate(api string, body []byte) error {
	format, ok := formats[api]
	if !ok {
		return fmt.Errorf("strict: unknown API %q", api)
	}
	request, err := decode(body)
	if err != nil {
		return err
	}
	return format.validate(request, request.text("model"))
}

// A format is all that differs from one API to the next.
type format struct {
	validate func(request object, model string) error
	respond  func(answer) object
	stream   func(answer) []event
	framing  framing
}

var formats = map[string]format{
	OpenAIChat:      {validateChat, chatResponse, chatStream, serverSent},
	OpenAIResponses: {validateResponses, responsesResponse, responsesStream, serverSent},
	Anthropic:       {validateAnthropic, anthropicResponse, anthropicStream, serverSent},
	Gemini:          {validateGemini, geminiResponse, geminiStream, serverSent},
	Ollama:          {validateOllama, ollamaResponse, ollamaStream, jsonLines},
	BedrockConverse: {validateConverse, converseResponse, converseStream, eventStream},
}

// A minor version is one digit, which tells it from a date.
var versionPattern = regexp.MustCompile(`(?:claude|gemini)-(?:[a-z]+-)?(\d)(?:[-.](\d))?(?:\D|$)`)

// version returns 46 for claude-opus-4-6, 30 for gemini-3-pro and 0 for a name
// that it cannot read.
func version(model string) int {
	match := versionPattern.FindStringSubmatch(model)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return major*10 + minor
}

// olderThan is false for an unknown model, which is held to the newest rules.
func olderThan(model string, limit int) bool {
	v := version(model)
	return v > 0 && v < limit
}
