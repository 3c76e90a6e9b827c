// Package openai is a small client for any OpenAI-compatible chat server, so
// that the examples need no SDK.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/summarize"
)

const (
	defaultBaseURL = "https://api.openai.com/v1"
	defaultModel   = "gpt-4o-mini"

	maxReplyBytes = 16 << 20
	maxErrorBytes = 2000
)

// Client calls a server's /chat/completions.
type Client struct {
	// BaseURL usually ends in /v1. APIKey may be empty.
	BaseURL, APIKey, Model string
}

// FromEnv reads OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL. It returns
// false if neither of the first two is set.
func FromEnv(getenv func(string) string) (*Client, bool) {
	key, baseURL := getenv("OPENAI_API_KEY"), getenv("OPENAI_BASE_URL")
	if key == "" && baseURL == "" {
		return nil, false
	}
	return &Client{BaseURL: cmp.Or(baseURL, defaultBaseURL), APIKey: key, Model: cmp.Or(getenv("OPENAI_MODEL"), defaultModel)}, true
}

// Tool is a function that the model may call. Parameters is a JSON Schema.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Request is one call to the model. Only text, calls and results are sent.
type Request struct {
	Messages  []contextmgr.Message
	Tools     []Tool
	MaxTokens int

	// OnText, if set, asks for a stream and is given the text as it arrives.
	OnText func(chunk string)
}

// Reply is the model's whole answer. Token counts are zero if unreported.
type Reply = wire.Reply

// Chat sends a request and waits for the whole reply.
func (c *Client) Chat(ctx context.Context, request Request) (Reply, error) {
	body, err := c.encode(request)
	if err != nil {
		return Reply{}, fmt.Errorf("encoding the request: %w", err)
	}
	url := strings.TrimRight(c.BaseURL, "/") + "/chat/completions"
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return Reply{}, fmt.Errorf("the server's address: %w", err)
	}
	post.Header.Set("Content-Type", "application/json")
	if c.APIKey != "" {
		post.Header.Set("Authorization", "Bearer "+c.APIKey)
	}
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		detail, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		return Reply{}, fmt.Errorf("the server answered %s: %s", response.Status, bytes.TrimSpace(detail))
	}
	streamed := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	reply, err := readReply(io.LimitReader(response.Body, maxReplyBytes), streamed, request.OnText)
	if err != nil {
		return Reply{}, fmt.Errorf("reading the reply: %w", err)
	}
	return reply, nil
}

// Complete makes a Client a [summarize.Client].
func (c *Client) Complete(ctx context.Context, request summarize.Request) (summarize.Response, error) {
	reply, err := c.Chat(ctx, Request{
		Messages:  []contextmgr.Message{contextmgr.System(request.System), contextmgr.User(request.Prompt)},
		MaxTokens: request.MaxTokens,
	})
	return summarize.Response{
		Text: reply.Message.Text(), Cut: reply.Cut, Refused: reply.Refused,
		InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens,
	}, err
}
