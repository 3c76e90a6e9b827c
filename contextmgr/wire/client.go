package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/summarize"
)

// Client asks a model over plain HTTP, for programs that use no SDK. It neither
// streams nor retries. It is safe for concurrent use, and is a [summarize.Client].
type Client struct {
	API API

	// URL is the whole endpoint, such as "https://api.openai.com/v1/chat/completions".
	// Header is sent with each request, and holds the credentials.
	URL    string
	Header http.Header

	// Settings is the body of a request without its messages and its system
	// prompt, such as `{"model":"gpt-4o"}`. For Ollama it needs "stream":false.
	Settings string

	// Tools are declared in the API's own form. To write that yourself, leave
	// this empty and use Settings.
	Tools []contextmgr.Tool

	// HTTP sends the requests. Nil means [http.DefaultClient].
	HTTP *http.Client
}

// Ask sends a view and returns the model's reply. It leaves out reasoning that
// the model would reject because of an edit.
func (c *Client) Ask(ctx context.Context, view contextmgr.View) (Reply, error) {
	r, err := c.template()
	if err != nil {
		return Reply{}, err
	}
	if modelname.Parse(r.Model).BindsReasoning() {
		view.Messages = provider.WithoutReasoning(view.Messages, view.LastEdit)
	}
	body, err := r.Encode(view.Messages)
	if err != nil {
		return Reply{}, fmt.Errorf("wire: %w", err)
	}
	return c.post(ctx, body)
}

// Complete asks for a summary, with the same settings and no tools.
func (c *Client) Complete(ctx context.Context, request summarize.Request) (summarize.Response, error) {
	r, err := c.template()
	if err != nil {
		return summarize.Response{}, err
	}
	reply, err := c.post(ctx, r.SummaryRequest(request.System, request.Prompt, request.MaxTokens, provider.SummaryForm{}).Body())
	return summarize.Response{
		Text: reply.Message.Text(), Cut: reply.Cut, Refused: reply.Refused,
		InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens,
	}, err
}

// Validate reports a mistake in the fields, and sends nothing.
func (c *Client) Validate() error {
	_, err := c.template()
	return err
}

// template returns a request that lacks only its messages.
func (c *Client) template() (*provider.Request, error) {
	p, err := apis.Named(string(c.API))
	if err != nil {
		return nil, fmt.Errorf("wire: %w", err)
	}
	endpoint, err := url.Parse(c.URL)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("wire: Client.URL must be a whole http or https address")
	}
	root, err := rawjson.Parse(cmp.Or(c.Settings, "{}"))
	if err != nil {
		return nil, fmt.Errorf("wire: Client.Settings: %w", err)
	}
	history := p.Traits().HistoryKey
	if root.Kind() != rawjson.Object || root.Has(history) || root.Has(p.SystemKey(root)) {
		return nil, errors.New("wire: Client.Settings must be a JSON object with no messages or system prompt: add those to the Conversation")
	}
	var patch rawjson.Patch
	patch.Set(root, history, "[]")
	if err := c.declareTools(p, &patch, root); err != nil {
		return nil, err
	}
	r, err := provider.ParseRequest(p, patch.Apply(root))
	if err != nil {
		return nil, fmt.Errorf("wire: Client.Settings: %w", err)
	}
	route, _ := p.Route(endpoint)
	if r.Model = cmp.Or(r.Model, route.Model); r.Stream || route.Stream || route.Unreadable {
		return nil, errors.New(`wire: a Client cannot read a stream: set "stream":false, or use the URL that does not stream`)
	}
	return r, nil
}

func (c *Client) declareTools(p provider.Provider, patch *rawjson.Patch, root rawjson.Value) error {
	if len(c.Tools) == 0 {
		return nil
	}
	var definitions []string
	for _, tool := range c.Tools {
		if tool.Name == "" || !json.Valid(tool.Parameters) {
			return fmt.Errorf("wire: the tool %q needs a Name, and a JSON Schema in Parameters", tool.Name)
		}
		_, definition := p.Declare(&provider.Request{Provider: p}, tool)
		definitions = append(definitions, definition)
	}
	key, list := cmp.Or(p.Traits().ToolsKey, "tools"), fmt.Sprintf(cmp.Or(p.Traits().ToolsForm, "%s"), rawjson.NewArray(definitions))
	if root.Has(key) {
		return fmt.Errorf("wire: a Client cannot have both Tools and %q in its Settings", key)
	}
	patch.Set(root, key, list)
	return nil
}

func (c *Client) post(ctx context.Context, body []byte) (Reply, error) {
	const longestReply, longestError = 64 << 20, 2000
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return Reply{}, fmt.Errorf("wire: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	maps.Copy(request.Header, c.Header.Clone())
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return Reply{}, fmt.Errorf("wire: %w", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, longestReply))
	if response.StatusCode != http.StatusOK {
		return Reply{}, fmt.Errorf("wire: the server answered %s: %.*s", response.Status, longestError, bytes.TrimSpace(answer))
	}
	if err != nil {
		return Reply{}, fmt.Errorf("wire: reading the reply, of at most %d MiB: %w", longestReply>>20, err)
	}
	return ParseReply(c.API, answer)
}
