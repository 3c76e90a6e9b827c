package transport

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/summarize"
	"github.com/winnow/winnow/tokenizer"
)

// Config sets up a [Transport]. The zero value is ready to use.
type Config struct {
	// Base sends the requests. Nil means [http.DefaultTransport].
	Base http.RoundTripper

	// Budget is the most input tokens that a request may take. A model's own
	// limit applies as well. With no Budget, requests to an unknown model pass
	// through until one overflows, unless the server would cut them in silence.
	Budget int

	// ModelBudgets take the place of Budget for the models named. A name is whole,
	// with no wildcard: the request's own, or the one in the model table.
	ModelBudgets map[string]int

	// WindowShare, from 0 to 1, also holds a request to that share of its model's
	// window, where that is known. Zero means all of it.
	WindowShare float64

	// Eager gives the model its budget, the tags and the recall tool from the first
	// turn, so that it can suggest what to forget before the budget is near. Otherwise
	// requests and replies pass byte for byte until a conversation's first edit.
	Eager bool

	// NoRecallTool withholds the tool by which the model fetches what was hidden.
	// No tool is then deferred, since the same tool loads those.
	NoRecallTool bool

	// KeepTools names tools that are always sent whole, and KeepAllTools says that of
	// every tool. Otherwise, when definitions leave a conversation no room, those not
	// in use are sent by name, for the recall tool to load.
	KeepTools    []string
	KeepAllTools bool

	// Observe sends every request and reply on untouched, and only works out what
	// would have been done, for OnRequest. No model is called, and the Store is used
	// only by [Transport.Keys], [Transport.Erase] and [Transport.Delete].
	//
	// No byte of a reply waits for that work, but its end does: the Read that returns
	// io.EOF, or an earlier Close. Behind a proxy, that delays the end of a reply with
	// no Content-Length, and the next request on the same connection.
	Observe bool

	// PassOneShots lets a request that holds no reply of the model's, such as a
	// client's own prompt for a summary, go whole when it is near or over Budget
	// but within the model's window. Otherwise Budget is a hard cap.
	PassOneShots bool

	// Cache adds cache markers to a request for Claude that has none, since Claude
	// caches nothing without them. They ask for an hour if CacheTTL is that long.
	Cache bool

	// CacheTTL is how long the provider keeps a prompt cached. After a longer
	// pause an edit breaks nothing, so edits are made sooner. Zero means the
	// model's CacheLife or else 5 minutes, or the longer life that the request asks
	// for; negative means that the cache never expires.
	CacheTTL time.Duration

	// Models add to the table of limits and prices, or replace a model's whole row:
	// to change one figure, start from [tokenizer.Lookup]. Prices that Configure
	// sets apply only to a model that has none.
	Models []tokenizer.Model

	// Summarizer writes the summaries. Nil means the model that the request is
	// for, at the same address and with the same credentials.
	//
	// That call is the client's request, less its history, its tools and the form of
	// its reply. Other settings stay, known or not. If the provider refuses it, it is
	// put another way, at most four times: without the field that the error names,
	// streamed if the client streams, or with no system prompt. A field whose name
	// speaks of storage, safety, region or billing is never given up. A summary that
	// is cut off is asked for once more, with up to 4,096 tokens of room to think.
	// What worked holds for that account and model until a restart. Ollama is asked with
	// "think": false, or "low" for GPT-OSS, since thinking would use up the output limit.
	//
	// A Summarizer, or a Compressor that Configure sets, may call through this Transport
	// with the context that it is given. Such a request gets [PurposeHeader], and is
	// neither fitted nor stored.
	Summarizer summarize.Client

	// SummaryPrompt and SummaryTokens, if set, replace the instructions and the
	// length of a summary. It is written by [summarize.WorkingNotes] for a
	// conversation with tool calls, and by [summarize.OldestHalf] for any other.
	SummaryPrompt string
	SummaryTokens int

	// SummaryTimeout is the longest that one request waits for summaries. Zero
	// means two minutes, and one for each call; negative means no limit.
	//
	// A request also starts at most three summaries, of at most six calls each. What
	// is done by then is kept, and later summaries catch up. If a client leaves
	// during a summary, its next try gets half as long as it waited.
	SummaryTimeout time.Duration

	// Configure adjusts the settings of the conversation with a key. They start
	// with a Pruner, a Compressor and AutoRecall: clear one to turn that part
	// off. Configure is called for every request, so it must be quick, repeatable
	// and safe for concurrent use.
	//
	// A Tokenizer set here counts in place of the model's. The provider's framing is
	// added to it, unless it has CountMessage. With a Pruner other than
	// prune.Suggested, each streamed text is held until it ends, for its Strip.
	Configure func(key string, cfg *contextmgr.Config)

	// Account names whose request this is. Accounts never share a conversation.
	// Nil means that the request's credentials decide; set it if they rotate,
	// as OAuth tokens do, or if Base adds them.
	//
	// Credentials are the headers and query parameters whose names end in
	// "authorization", "key", "token" and the like. Only a hash of them is kept.
	Account func(*http.Request) string

	// Store keeps conversations across restarts and between replicas. Nil means
	// memory only.
	//
	// A request is stored once the provider has answered it, and a reply before the
	// client sees its end. A request whose credentials are refused (a 401, a 403, or
	// Gemini's 400 for a bad key) changes nothing.
	Store contextmgr.Store

	// FailOpen fits a request from memory when the Store cannot give or take its
	// conversation. Otherwise the request fails. It also fails if this process knows
	// that the conversation has had an erasure. Pins, settings and erasures that only
	// the Store knows of do not apply meanwhile.
	FailOpen bool

	// MaxLive and MaxBytes bound the conversations and the text in memory, as
	// in [contextmgr.ChannelsConfig].
	MaxLive, MaxBytes int

	// OnEvent hears of everything that happens, in conversations and in the
	// Transport. It must be safe for concurrent use.
	OnEvent func(contextmgr.Event)

	// OnRequest hears once of each request for a reply, with that request's
	// context, when the reply has ended or its body is closed. It must be safe for
	// concurrent use.
	OnRequest func(context.Context, Report)
}

func (cfg Config) validate() error {
	switch {
	case cfg.Budget < 0:
		return fmt.Errorf("transport: Budget cannot be negative, got %d", cfg.Budget)
	case cfg.SummaryTokens < 0:
		return fmt.Errorf("transport: SummaryTokens cannot be negative, got %d", cfg.SummaryTokens)
	case cfg.WindowShare < 0 || cfg.WindowShare > 1 || math.IsNaN(cfg.WindowShare):
		return fmt.Errorf("transport: WindowShare must be from 0 to 1, got %v", cfg.WindowShare)
	}
	for model, budget := range cfg.ModelBudgets {
		if model == "" || strings.Contains(model, "*") {
			return fmt.Errorf("transport: a budget is for one model, by its whole name, got %q", model)
		}
		if budget <= 0 {
			return fmt.Errorf("transport: the budget of the model %q must be above zero, got %d", model, budget)
		}
	}
	for _, model := range cfg.Models {
		extras := cost.Prices{Input: model.Surcharge.Input, Output: model.Surcharge.Output, CacheWrite: model.LongCacheWrite}
		if err := cmp.Or(cost.Prices(model.Prices).Validate(), extras.Validate()); err != nil {
			return fmt.Errorf("transport: the model %q: %w", model.Name, err)
		}
	}
	return nil
}

// The kinds of event that a Transport adds to those of its conversations.
const (
	// EventPassedThrough is a request that was sent on untouched. Detail says why.
	EventPassedThrough contextmgr.EventKind = "PASSED_THROUGH"

	// EventOverflow is a request that the provider found too long. Tokens is
	// the limit that it named, if any.
	EventOverflow contextmgr.EventKind = "OVERFLOW"

	// EventRetried is a request that is being sent again. Detail says why.
	EventRetried contextmgr.EventKind = "RETRIED"

	// EventFellBack is a request that the provider refused, and then took with
	// less of Winnow in it. Detail says what was left out.
	EventFellBack contextmgr.EventKind = "FELL_BACK"

	// EventSetAside is a stored conversation that was damaged. It stays in the
	// Store, out of the way, and the request starts it afresh. Err is the damage.
	EventSetAside contextmgr.EventKind = "SET_ASIDE"

	// EventFailedOpen is a request that is fitted from memory. Err is the Store's.
	EventFailedOpen contextmgr.EventKind = "FAILED_OPEN"

	// EventMissed is a [Miss] that observing has found. Detail is its text.
	EventMissed contextmgr.EventKind = "MISSED"

	// EventToolsDeferred and EventToolsLoaded name the tools in Detail. Tokens is what
	// a deferral takes from each request.
	EventToolsDeferred contextmgr.EventKind = "TOOLS_DEFERRED"
	EventToolsLoaded   contextmgr.EventKind = "TOOLS_LOADED"

	// EventRefused is a request that cannot fit, and was answered with a 400.
	EventRefused contextmgr.EventKind = "REFUSED"
)

const (
	// ConversationHeader names the conversation that a request belongs to. It is
	// optional, and is not sent to the provider.
	ConversationHeader = "X-Winnow-Conversation"

	// PurposeHeader is "summary" on the summariser's own requests.
	PurposeHeader = "X-Winnow-Purpose"
)

type conversationKey struct{}

// WithConversation returns a context whose requests belong to the conversation
// with that ID. It takes precedence over [ConversationHeader].
func WithConversation(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, conversationKey{}, id)
}
