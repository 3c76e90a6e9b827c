package transport

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/markup"
)

// The transport offers the recall tool and answers it itself. Each round is a reply
// with such calls and their results. The next fit takes them after the client's
// history, and so they reach the log.

// maxRounds is how many recalls in a row are answered. The next gets noMoreRecalls. The
// tool stays declared for that round, since a change of tools breaks the whole cache.
const maxRounds = 3

const noMoreRecalls = "no more recalls; answer now"

// recalling is one call's rounds.
type recalling struct {
	tool    provider.Offer // none if the request cannot take it
	counter contextmgr.Tokenizer
	tokens  int // of its definition; zero until they are needed

	rounds int
	steps  []contextmgr.Message
	shown  string // the rounds so far as one clean reply, unless they were streamed
}

// exhausted reports whether the model has recalled even after it was told to answer. It
// is asked once more, with no trace of the tool to imitate.
func (r *recalling) exhausted() bool { return r.rounds > maxRounds+1 }

// findTool decides whether the tool could be offered. With MaxHidden, a history
// could not be matched against recall steps that have expired.
func (c *call) findTool(cfg contextmgr.Config) {
	c.recall.tool = provider.Offer{}
	if cfg.AutoRecall && cfg.MaxHidden == 0 && !c.transport.cfg.Observe && !c.request.Resumes {
		c.recall.tool = c.request.Offer(contextmgr.RecallTool())
	}
	c.recall.counter = cmp.Or(cfg.Tokenizer, c.model.Tokenizer)
}

// fitOffering fits the history with the tool and the rounds so far, if they are due
// and have room. It reports whether they were.
func (c *call) fitOffering(conv *engine.Conversation, history engine.History) (view render.View, offered bool, err error) {
	if r := &c.recall; r.tool.Name != "" && !history.Plain {
		if r.tokens == 0 {
			r.tokens = r.tool.Tokens(c.request, r.counter)
		}
		with := history
		with.OwnTool, with.OwnToolTokens, with.Steps = r.tool.Name, r.tokens, r.steps
		view, err = c.fitShorter(conv, with)
		if _, tooBig := errors.AsType[*plan.BudgetError](err); !tooBig {
			return view, view.OffersTool, err
		}
	}
	view, err = c.fitShorter(conv, history)
	return view, false, err
}

// offer returns the tool that the request to the provider declares.
func (c *call) offer() provider.Offer {
	if c.sent.ownTool == "" || c.recall.exhausted() {
		return provider.Offer{}
	}
	return c.recall.tool
}

// recallsIn returns a reply's calls of our tool, and whether it has others.
func (c *call) recallsIn(reply contextmgr.Message) (recalls []contextmgr.Part, others bool) {
	for _, p := range reply.Parts {
		switch {
		case p.Kind != contextmgr.PartToolCall:
		case p.Name == c.sent.ownTool && p.Name != "":
			recalls = append(recalls, p)
		default:
			others = true
		}
	}
	return recalls, others
}

// answer returns a recall step, and an event for each of its calls.
func (c *call) answer(conv *engine.Conversation, reply contextmgr.Message, recalls []contextmgr.Part) (step []contextmgr.Message, events []contextmgr.Event) {
	results := contextmgr.Message{Role: contextmgr.RoleTool}
	if c.route.Provider.Traits().ResultsFromUser {
		results.Role = contextmgr.RoleUser
	}
	for _, call := range recalls {
		result := contextmgr.Part{Kind: contextmgr.PartToolResult, CallID: call.CallID, Name: call.Name, Text: noMoreRecalls}
		if c.recall.rounds >= maxRounds {
			results.Parts = append(results.Parts, result)
			continue
		}
		text, arguments := conv.Recall(call.Text), rawjson.Of(call.Text)
		result.Text = text
		results.Parts = append(results.Parts, result)
		events = append(events, contextmgr.Event{
			Kind: contextmgr.EventRecalled, Messages: quotedIn(text, conv),
			Detail: strings.Clone(cmp.Or(arguments.Get("query").Str(), arguments.Get("id").Str(), call.Text)),
			Tokens: c.sent.counter.CountMessage(contextmgr.Message{Role: results.Role, Parts: []contextmgr.Part{result}}),
		})
	}
	return []contextmgr.Message{reply, results}, events
}

func quotedIn(answer string, conv *engine.Conversation) (found []contextmgr.ID) {
	turns := conv.Usage().Turns
	for id := 1; len(turns) > 0 && id <= int(turns[len(turns)-1].After); id++ {
		if markup.Quotes(answer, id) {
			found = append(found, contextmgr.ID(id))
		}
	}
	return found
}

// forClient returns a whole reply as the client should see it, after any rounds.
func (c *call) forClient(body string) string {
	cleaner := c.cleaner()
	return provider.Join(c.route.Provider, c.recall.shown, cleaner.WithoutOwnCalls(cleaner.Clean(body)))
}

// withoutRecallSteps returns a view with none of our tool's calls and results. It
// goes by the view alone, since the client's copies may hold erased text.
func (c *call) withoutRecallSteps(view []contextmgr.Message) []contextmgr.Message {
	isCall := func(p contextmgr.Part) bool { return p.Kind == contextmgr.PartToolCall }
	clients := map[string]bool{}
	for _, m := range c.request.Messages {
		for _, p := range m.Parts {
			if isCall(p) {
				clients[p.Name] = true
			}
		}
	}
	name := contextmgr.RecallTool().Name
	isOurs := func(p contextmgr.Part) bool { return isCall(p) && strings.HasSuffix(p.Name, name) && !clients[p.Name] }
	isText := func(p contextmgr.Part) bool { return p.Kind == contextmgr.PartText }

	kept, said := make([]contextmgr.Message, 0, len(view)), ""
	for i := 0; i < len(view); i++ {
		m := view[i]
		if slices.ContainsFunc(m.Parts, isOurs) {
			i++ // The next message holds the results.
			m.Parts, m.Edited = slices.DeleteFunc(slices.Clone(m.Parts), isOurs), true
			if !slices.ContainsFunc(m.Parts, isCall) {
				// Two replies in a row may be refused, so its words go to the one that follows.
				m.Parts = slices.DeleteFunc(m.Parts, func(p contextmgr.Part) bool { return !isText(p) })
				if text := m.Text(); !provider.Blank(text) {
					said += text + provider.ParagraphBreak
				}
				continue
			}
		}
		if at := slices.IndexFunc(m.Parts, isText); said != "" && m.Role == contextmgr.RoleAssistant && at >= 0 && !m.Parts[at].Sealed {
			m.Parts, m.Edited = slices.Clone(m.Parts), true
			m.Parts[at].Text = said + m.Parts[at].Text
		}
		kept, said = append(kept, m), ""
	}
	return kept
}

// withAnswersQuoted returns a view with no recall steps. What this request's recalls
// found is quoted at its end, so that the model can still answer from that.
func (c *call) withAnswersQuoted(view []contextmgr.Message) []contextmgr.Message {
	var answers []string
	for _, m := range view[max(0, len(view)-len(c.recall.steps)):] {
		for _, p := range m.Parts {
			if text := markup.TrimTags(p.Text); p.Kind == contextmgr.PartToolResult && strings.HasPrefix(text, markup.Recalled.Opening()) && !slices.Contains(answers, text) {
				answers = append(answers, text)
			}
		}
	}
	view = c.withoutRecallSteps(view)
	if last := &view[len(view)-1]; answers != nil && !slices.ContainsFunc(last.Parts, func(p contextmgr.Part) bool { return p.Sealed }) {
		quotes := contextmgr.Part{Kind: contextmgr.PartText, Text: strings.Join(answers, provider.ParagraphBreak)}
		last.Parts, last.Edited = append(slices.Clip(last.Parts), quotes), true
	}
	return view
}
