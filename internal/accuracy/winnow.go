package accuracy

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/canned"
	"github.com/winnow/winnow/summarize"
	"github.com/winnow/winnow/tokenizer"
)

// Winnow is the transport in front of a scripted provider. The zero value has
// the default settings, and counts with o200k whatever the model.
type Winnow struct {
	// Configure changes the settings.
	Configure func(*contextmgr.Config)

	// OwnTokenizer leaves the transport with the tokenizer that it would choose
	// for the model, and Usage has the provider report each prompt's size.
	OwnTokenizer, Usage bool

	// Eager has the model asked for suggestions from the first turn.
	Eager bool

	// Cache has the transport add cache markers.
	Cache bool

	// NoRecallTool withholds the recall tool.
	NoRecallTool bool
}

// Named returns w as a Strategy.
func (w Winnow) Named(name string) Strategy {
	return Strategy{Name: name, Start: func(setup Setup) (Manager, error) {
		p := &upstream{Setup: setup, usage: w.Usage}
		return w.start(p)
	}}
}

// Ablations returns Winnow with each of its mechanisms turned off in turn.
func Ablations() []Strategy {
	without := func(name string, off func(*contextmgr.Config)) Strategy {
		return Winnow{Configure: off}.Named("winnow-no-" + name)
	}
	return []Strategy{
		without("record", func(c *contextmgr.Config) { c.NoRecord = true }),
		without("masking", func(c *contextmgr.Config) { c.NoMasking = true }),
		without("summary", func(c *contextmgr.Config) { c.Compressor = nil }),
		Winnow{NoRecallTool: true, Configure: func(c *contextmgr.Config) { c.AutoRecall = false }}.Named("winnow-no-recall"),
		without("pruning", func(c *contextmgr.Config) { c.Pruner = nil }),
	}
}

func (w Winnow) start(p *upstream) (Manager, error) {
	cfg, model := transport.Config{Base: p, Budget: p.Budget, Eager: w.Eager, Cache: w.Cache, NoRecallTool: w.NoRecallTool}, cmp.Or(p.Model, "unnamed")
	// A Summarizer is told the length that is wanted. On the wire, room to reason is added to it.
	cfg.Summarizer = summarize.ClientFunc(func(_ context.Context, ask summarize.Request) (summarize.Response, error) {
		request := []contextmgr.Message{contextmgr.System(ask.System), contextmgr.User(ask.Prompt)}
		return summarize.Response{Text: p.Summarize(request, ask.MaxTokens)}, nil
	})
	if !w.OwnTokenizer {
		cfg.Models = []tokenizer.Model{{Name: model, Tokenizer: p.Counter}}
	}
	if w.Configure != nil {
		cfg.Configure = func(_ string, c *contextmgr.Config) { w.Configure(c) }
	}
	t, err := transport.New(cfg)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, turn Turn) ([]contextmgr.Message, error) {
		body, err := p.Encode(turn.History)
		if err != nil {
			return nil, err
		}
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://provider.invalid"+canned.For(string(p.API)).Path, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header.Set(transport.ConversationHeader, "replay")
		p.received = nil
		resp, err := t.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			refusal, _ := io.ReadAll(resp.Body)
			return nil, fmt.Errorf("refused: %s", provider.ErrorMessage(string(refusal)))
		}
		return p.received, nil
	}, nil
}

// upstream is an in-process upstream that notes what reaches it. It does not
// know the recorded replies, so the transport cannot learn them early.
type upstream struct {
	Setup
	usage bool

	// reply, if set, writes the replies.
	reply func(ctx context.Context, request []contextmgr.Message) (string, error)

	received []contextmgr.Message
}

func (p *upstream) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	request, err := wire.ParseRequest(p.API, body)
	if err != nil {
		return nil, err
	}
	text := "Noted."
	if p.received = request.Messages; p.reply != nil {
		if text, err = p.reply(req.Context(), request.Messages); err != nil {
			return nil, err
		}
	}
	usage := 0
	if p.usage {
		usage = p.Counter.Size(request.Messages)
	}
	return &http.Response{
		StatusCode: http.StatusOK, Request: req, ContentLength: -1,
		Header: http.Header{"Content-Type": {"application/json"}},
		Body:   io.NopCloser(bytes.NewReader(fmt.Appendf(nil, canned.For(string(p.API)).ReplyFormat, rawjson.Quote(text), usage))),
	}, nil
}
