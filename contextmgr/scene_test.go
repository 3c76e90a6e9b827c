package contextmgr_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/summarize"
)

const (
	summaryLabel   = "[Earlier conversation summary]"
	pruneNoteLabel = "[Context Summary]"
)

var quarters = byteCounter{bytesPerToken: 4}

// scene is a Conversation under test, and the events that it has reported.
type scene struct {
	*cm.Conversation
	t      *testing.T
	cfg    cm.Config
	events []cm.Event
	turns  int
}

func newScene(t *testing.T, cfg cm.Config, messages ...cm.Message) *scene {
	t.Helper()
	s := &scene{t: t}
	if cfg.Tokenizer == nil {
		cfg.Tokenizer = quarters
	}
	if cfg.OnEvent == nil {
		cfg.OnEvent = func(e cm.Event) { s.events = append(s.events, e) }
	}
	var err error
	s.cfg = cfg
	s.Conversation, err = cm.New(cfg)
	require.NoError(t, err)
	if len(messages) > 0 {
		s.add(messages...)
	}
	return s
}

func (s *scene) add(messages ...cm.Message) cm.ID {
	s.t.Helper()
	id, err := s.Add(messages...)
	require.NoError(s.t, err)
	return id
}

// talk adds turns: a reply of 100 tokens, and the user's next 50.
func (s *scene) talk(turns int) {
	for range turns {
		s.turns++
		s.add(cm.Assistant(wordy(fmt.Sprintf("answer%dx", s.turns), 100)), cm.User(wordy(fmt.Sprintf("question%dx", s.turns), 50)))
	}
}

// talkUntil fits after each turn, until there have been n events of a kind.
func (s *scene) talkUntil(kind cm.EventKind, n int) cm.View {
	s.t.Helper()
	for range 500 {
		s.talk(1)
		if view := s.fit(); len(s.reported(kind)) >= n {
			return view
		}
	}
	require.FailNow(s.t, "too few events", "want %d of %s", n, kind)
	return cm.View{}
}

func (s *scene) answer(text string) cm.Message {
	s.t.Helper()
	shown, err := s.AddReply(cm.Assistant(text))
	require.NoError(s.t, err)
	return shown
}

// fit requires a view that is within the budget and well formed.
func (s *scene) fit() cm.View {
	s.t.Helper()
	view, err := s.Fit(s.t.Context())
	require.NoError(s.t, err)
	require.LessOrEqual(s.t, quarters.request(s.cfg.ToolTokens, view.Messages), s.cfg.Budget-s.cfg.ReplyTokens)
	require.NoError(s.t, whyRefused(view.Messages), outline(view.Messages))
	return view
}

func (s *scene) reported(kind cm.EventKind) []cm.Event {
	return slices.DeleteFunc(slices.Clone(s.events), func(e cm.Event) bool { return e.Kind != kind })
}

func (s *scene) reportedIDs(kind cm.EventKind) []cm.ID {
	var ids []cm.ID
	for _, e := range s.reported(kind) {
		ids = append(ids, e.Messages...)
	}
	return ids
}

// wordy returns word, and filler up to a size in tokens.
func wordy(word string, tokens int) string {
	return (word + strings.Repeat(" and", tokens))[:4*tokens-1] + "."
}

func shownIDs(view cm.View) []cm.ID {
	var ids []cm.ID
	for _, m := range view.Messages {
		if m.ID != 0 {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

func shownText(view cm.View) string {
	var b strings.Builder
	for _, m := range view.Messages {
		for _, p := range m.Parts {
			b.WriteString(p.Text + "\n")
		}
	}
	return b.String()
}

func suggesting(ids ...string) string {
	block := "\n<prune_suggestions><context_summary>Gist.</context_summary>"
	for _, id := range ids {
		block += `<suggestion id="` + id + `" confidence="0.9" reason="used"/>`
	}
	return block + "</prune_suggestions>"
}

func calling(ids ...string) cm.Message {
	var calls []cm.Part
	for _, id := range ids {
		calls = append(calls, cm.ToolCall(id, "look", `{"at":"`+id+`"}`))
	}
	return cm.Assistant("", calls...)
}

// scribe is a scripted summariser. Unless answer is set, it numbers its summaries.
type scribe struct {
	requests []summarize.Request
	answer   summarize.ClientFunc
}

func (c *scribe) Complete(ctx context.Context, r summarize.Request) (summarize.Response, error) {
	c.requests = append(c.requests, r)
	if c.answer != nil {
		return c.answer(ctx, r)
	}
	return summarize.Response{Text: fmt.Sprintf("Digest %d.", len(c.requests))}, nil
}

func (c *scribe) compressor() cm.Compressor { return &summarize.OldestHalf{Client: c} }

func (c *scribe) read() string {
	var b strings.Builder
	for _, r := range c.requests {
		b.WriteString(r.Prompt)
	}
	return b.String()
}

func scribeSaying(response summarize.Response, err error) *scribe {
	return &scribe{answer: func(context.Context, summarize.Request) (summarize.Response, error) { return response, err }}
}

// forEachBudget sweeps the budget downwards, and checks every view that fits.
func forEachBudget(t *testing.T, cfg cm.Config, history []cm.Message, check func(cm.View)) {
	t.Helper()
	edited := 0
	for cfg.Budget = quarters.request(0, history) + 400; cfg.Budget > 0; cfg.Budget-- {
		view, err := newScene(t, cfg, history...).Fit(t.Context())
		if err != nil {
			require.ErrorAs(t, err, new(*cm.BudgetError))
			continue
		}
		require.LessOrEqual(t, quarters.request(0, view.Messages), cfg.Budget)
		require.NoError(t, whyRefused(view.Messages), "budget %d:%s", cfg.Budget, outline(view.Messages))
		check(view)
		edited += len(view.Edits)
	}
	require.Positive(t, edited)
}

func compare(c *cm.Conversation, history []cm.Message) align.Departure {
	return (*engine.Conversation)(c).Compare(engine.History{Messages: history})
}
