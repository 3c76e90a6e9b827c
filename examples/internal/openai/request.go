package openai

import (
	"encoding/json"

	"github.com/winnow/winnow/contextmgr/wire"
)

// requestBody is a request before wire has written its messages.
type requestBody struct {
	Model               string           `json:"model"`
	Messages            [0]struct{}      `json:"messages"`
	Tools               []toolDefinition `json:"tools,omitempty"`
	MaxTokens           int              `json:"max_tokens,omitempty"`
	MaxCompletionTokens int              `json:"max_completion_tokens,omitempty"`
	Stream              bool             `json:"stream,omitempty"`
	StreamOptions       map[string]bool  `json:"stream_options,omitempty"`
}

type toolDefinition struct {
	Type     string `json:"type"`
	Function Tool   `json:"function"`
}

func (c *Client) encode(request Request) ([]byte, error) {
	body := requestBody{Model: c.Model}
	// OpenAI's newer models refuse the old name, and other servers ignore the new.
	if c.BaseURL == defaultBaseURL {
		body.MaxCompletionTokens = request.MaxTokens
	} else {
		body.MaxTokens = request.MaxTokens
	}
	if request.OnText != nil {
		body.Stream, body.StreamOptions = true, map[string]bool{"include_usage": true}
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, toolDefinition{"function", tool})
	}
	settings, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	empty, err := wire.ParseRequest(wire.OpenAIChat, settings)
	if err != nil {
		return nil, err
	}
	return empty.Encode(request.Messages)
}
