package wire

import (
	"fmt"

	"github.com/winnow/winnow/contextmgr"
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
)

// dialect is what differs between the APIs' requests.
type dialect interface {
	// keys names the top-level fields of the history and of the system prompt.
	// The second is empty where the prompt is part of the history.
	keys(root rawjson.Value) (history, system string)

	// readSettings fills in what r says apart from its messages.
	readSettings(r *Request)

	// readHistory and readSystem read the two fields. readNative reads one
	// message again from its Native.
	readHistory(rd *reader, history rawjson.Value)
	readSystem(rd *reader, system rawjson.Value)
	readNative(rd *reader, role contextmgr.Role, native rawjson.Value)

	// contentKey names the field of a message that holds its text, or is empty
	// if it can hold none.
	contentKey(message rawjson.Value) string
	textBlock(role contextmgr.Role, quoted string) string

	// compose writes a message that has no Native. earlier is the view up to it.
	compose(m contextmgr.Message, earlier []contextmgr.Message) ([]string, error)
	composeSystem(text string) string
}

func (api API) dialect() (dialect, error) {
	switch api {
	case OpenAIChat:
		return chatDialect{}, nil
	case OpenAIResponses:
		return responsesDialect{}, nil
	case Anthropic:
		return anthropicDialect{}, nil
	case Gemini:
		return geminiDialect{}, nil
	}
	return nil, fmt.Errorf("wire: unknown API %q: want %s, %s, %s or %s", api, OpenAIChat, OpenAIResponses, Anthropic, Gemini)
}
