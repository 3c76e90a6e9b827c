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

// recaller holds one call's rounds.
type recaller struct {
	*clientRequest
	tool    provider.Offer // none if the request cannot take it
	counter contextmgr.Tokenizer
	tokens  int // of its definition; zero until they are needed

	rounds int
	steps  []contextmgr.Message
	latest string // the body of the reply that made the last step
}

// followUp returns a round's body with what the round before it handed over.
func (r *recaller) followUp(body []byte) []byte {
	if r.latest == "" {
		return body
	}
	if none := r.route.Provider.Traits().NoCalls; none != "" && r.exhausted() {
		body = r.request.WithField(body, "tool_choice", none)
	}
	return r.route.Provider.FollowUp(r.request, body, rawjson.Of(r.latest))
}

// exhausted reports whether the model has recalled even after it was told to answer. It
// is asked once more, with no call of the tool to imitate, and no way to make one.
func (r *recaller) exhausted() bool { return r.rounds > maxRounds+1 }

// findTool decides whether the tool could be offered. With MaxHidden, a history
// could not be matched against recall steps that have expired.
func (r *recaller) findTool(cfg contextmgr.Config) {
	r.tool = provider.Offer{}
	if !r.transport.cfg.NoRecallTool && cfg.MaxHidden == 0 && !r.transport.cfg.Observe && !r.request.Resumes {
		r.tool = r.request.Offer(contextmgr.RecallTool())
	}
	r.counter = cmp.Or(cfg.Tokenizer, r.model.Tokenizer)
}

// offering fits the history with the tool and the rounds so far, if they are due
// and have room. It reports whether they were. A tool that cannot be called is not
// added, but one that has been stays, for the cache.
func (r *recaller) offering(conv *engine.Conversation, h engine.History, fit func(engine.History) (render.View, error)) (view render.View, offered bool, err error) {
	if r.tool.Name != "" && !h.Plain && (!r.request.Bars(r.tool.Name) || conv.OffersTool()) {
		if r.tokens == 0 {
			r.tokens = r.tool.Tokens(r.request, r.counter)
		}
		with := h
		with.OwnTool, with.OwnToolTokens, with.Steps = hiddenTools(r.tool.Name, r.steps), r.tokens, r.steps
		view, err = fit(with)
		if _, tooBig := errors.AsType[*plan.BudgetError](err); !tooBig {
			return view, view.OffersTool, err
		}
	}
	view, err = fit(h)
	return view, false, err
}

// offer returns the tool that an attempt declares.
func (r *recaller) offer(a attempt) provider.Offer {
	if a.ownTool == "" || r.exhausted() && r.route.Provider.Traits().NoCalls == "" {
		return provider.Offer{}
	}
	return r.tool
}

// callsIn returns a reply's calls of our tool or a deferred one, and whether it has others.
func (a attempt) callsIn(reply contextmgr.Message) (recalls []contextmgr.Part, others bool) {
	for _, p := range reply.Parts {
		switch {
		case !isCall(p):
		case a.ownTool != "" && (p.Name == a.ownTool || a.tools.Deferred.Has(p.Name)):
			recalls = append(recalls, p)
		default:
			others = true
		}
	}
	return recalls, others
}

// answer returns the results of the calls, and an event for each.
func (r *recaller) answer(conv *engine.Conversation, recalls []contextmgr.Part, counter messageCounter) (results contextmgr.Message, events []contextmgr.Event) {
	results.Role = contextmgr.RoleTool
	if r.route.Provider.Traits().ResultsFromUser {
		results.Role = contextmgr.RoleUser
	}
	for _, call := range recalls {
		result := contextmgr.Part{Kind: contextmgr.PartToolResult, CallID: call.CallID, Name: call.Name, Text: noMoreRecalls}
		if r.rounds >= maxRounds || call.Name != r.tool.Name {
			results.Parts = append(results.Parts, result)
			continue
		}
		text, arguments := conv.Recall(r.original.Context(), call.Text), rawjson.Of(call.Text)
		result.Text = text
		results.Parts = append(results.Parts, result)
		events = append(events, contextmgr.Event{
			Kind: contextmgr.EventRecalled, Messages: quotedIn(text, conv),
			Detail: strings.Clone(cmp.Or(arguments.Get("query").Str(), arguments.Get("id").Str(), call.Text)),
			Tokens: counter.CountMessage(contextmgr.Message{Role: results.Role, Parts: []contextmgr.Part{result}}),
		})
	}
	return results, events
}

func quotedIn(answer string, conv *engine.Conversation) (found []contextmgr.ID) {
	turns := (*contextmgr.Conversation)(conv).Usage().Turns
	for id := 1; len(turns) > 0 && id <= int(turns[len(turns)-1].After); id++ {
		if markup.Quotes(answer, id) {
			found = append(found, contextmgr.ID(id))
		}
	}
	return found
}

// withoutSteps returns a view with none of our tool's calls and results. It
// goes by the view alone, since the client's copies may hold erased text.
func (r *recaller) withoutSteps(view []contextmgr.Message) []contextmgr.Message {
	clients := map[string]bool{}
	for _, m := range r.request.Messages {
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
			answered := strings.Fields(hiddenTools(name, view[i:min(i+1, len(view))]))
			hidden := func(p contextmgr.Part) bool { return isOurs(p) || isCall(p) && slices.Contains(answered[1:], p.Name) }
			m.Parts, m.Edited = slices.DeleteFunc(slices.Clone(m.Parts), hidden), true
			if !slices.ContainsFunc(m.Parts, isCall) {
				// Two replies in a row may be refused, so its words go to the one that follows.
				m.Parts = slices.DeleteFunc(m.Parts, func(p contextmgr.Part) bool { return !isText(p) })
				if text := m.Text(); !provider.Blank(text) {
					said += text + provider.ParagraphBreak
				}
				continue
			}
		}
		if at := slices.IndexFunc(m.Parts, isText); said != "" && isReply(m) && at >= 0 && !m.Parts[at].Sealed {
			m.Parts, m.Edited = slices.Clone(m.Parts), true
			m.Parts[at].Text = said + m.Parts[at].Text
		}
		kept, said = append(kept, m), ""
	}
	return kept
}

// withAnswersQuoted returns a view with no recall steps. What this request's recalls
// found is quoted at its end, so that the model can still answer from that.
func (r *recaller) withAnswersQuoted(view []contextmgr.Message) []contextmgr.Message {
	var answers []string
	for _, m := range view[max(0, len(view)-len(r.steps)):] {
		for _, p := range m.Parts {
			if text := markup.TrimTags(p.Text); p.Kind == contextmgr.PartToolResult && strings.HasPrefix(text, markup.Recalled.Opening()) && !slices.Contains(answers, text) {
				answers = append(answers, text)
			}
		}
	}
	view = r.withoutSteps(view)
	if last := &view[len(view)-1]; answers != nil && !slices.ContainsFunc(last.Parts, func(p contextmgr.Part) bool { return p.Sealed }) {
		quotes := contextmgr.Part{Kind: contextmgr.PartText, Text: strings.Join(answers, provider.ParagraphBreak)}
		last.Parts, last.Edited = append(slices.Clip(last.Parts), quotes), true
	}
	return view
}
