// Package record writes what a colleague would want on taking over from hidden
// messages: the plan, the changes asked for and their answers, what commands last said,
// and the values that came from data, each with its owner.
//
// Each list runs from old to new, and has a limit of its own, so that a larger budget does
// not fill the record with more. A command whose latest run is in view is left out, and so is
// an object that a repeat of the same call has replaced.
package record

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/view/secret"
)

// Options set up an Index.
type Options struct {
	// Capacity bounds time and memory: with more facts than this, the weaker half
	// are forgotten.
	Capacity int
	// Writes and Plans name tools that the shape of their calls does not give away.
	Writes, Plans []string
	// Redact, if set, is applied to every text, as well as the search for credentials.
	Redact func(string) string
}

// Index holds what the record is written from.
type Index struct {
	Options
	messages int

	// waiting holds the calls that have no result yet.
	waiting []*call

	plan  plan
	deeds []*deed // oldest first
	// lastChange is the latest answer to a call that writes a file.
	lastChange int

	facts []*fact // oldest first

	// secrets are withheld even where they come up again with no label.
	secrets []string
}

// NewIndex returns an empty Index.
func NewIndex(o Options) *Index { return &Index{Options: o} }

// Len returns the number of messages added.
func (x *Index) Len() int { return x.messages }

// author says who wrote a text.
type author int8

const (
	byTool author = iota
	byUser
	byAgent
	authors
)

func authorOf(m message.Message, p message.Part) author {
	switch {
	case p.Kind == message.PartToolResult || p.Kind == message.PartOpaque || m.Role == message.RoleTool:
		return byTool
	case m.Role == message.RoleAssistant:
		return byAgent
	}
	return byUser
}

// Finding values is slow, so it has two limits, in bytes. Of a text over longestText,
// only the two ends are searched. Of messages that are added together, only each
// author's newest mostUnread are. Calls, plans and credentials are read in them all.
const longestText, mostUnread = 512 << 10, 4 << 20

// Add reads the next messages. It goes through them twice.
func (x *Index) Add(messages iter.Seq[message.Message]) {
	var unread [authors]int
	for m := range messages {
		for _, p := range m.Parts {
			unread[authorOf(m, p)] += min(len(p.Text), longestText)
		}
	}
	for m := range messages {
		x.messages++
		for _, name := range content.AttachmentNames(m.Parts, x.Withhold) {
			x.keep(&deed{call: &call{purpose: attaches, key: digest(m.ID.String() + name)}, name: name, answer: int(m.ID)})
		}
		for _, p := range m.Parts {
			size := min(len(p.Text), longestText)
			p.Text = x.learnSecrets(p.Text)
			from := &source{message: int(m.ID), author: authorOf(m, p), age: x.messages}
			recent := unread[from.author] <= mostUnread
			switch unread[from.author] -= size; {
			case p.Kind == message.PartToolCall:
				x.await(p, from.message)
			case from.author != byTool && recent:
				from.name = content.SpeakerOf(m)
				x.collect(p.Text, from)
			case from.author == byTool:
				c := x.answer(p)
				// An answer as short as "ok" does not say what was changed, or by how much.
				if failed := x.note(c, p, from.message); recent && !failed && c.purpose == acts && len(p.Text) < len(c.arguments) {
					x.collect(c.arguments, &source{name: "arguments of " + c.label, message: c.message, call: digest(c.arguments), repeatable: true, age: x.messages})
				}
				if recent && c.givesData() {
					from.name, from.call, from.repeatable = c.subject(), c.key, c.command || c.files != nil
					x.collect(p.Text, from)
				}
			}
		}
	}
}

// await forgets the calls of earlier messages that have the same ID, or that pile up unanswered.
func (x *Index) await(p message.Part, id int) {
	c := x.describe(p.Name, p.Text)
	c.id, c.message = p.CallID, id
	if len(x.waiting) > 0 && x.waiting[0].message != c.message {
		piled := len(x.waiting) > mostDeeds
		x.waiting = slices.DeleteFunc(x.waiting, func(w *call) bool { return w.message != c.message && (piled || w.id == c.id) })
	}
	x.waiting = append(x.waiting, c)
}

// answer returns a result's call. Those that share an ID are answered in their order.
func (x *Index) answer(result message.Part) *call {
	i := slices.IndexFunc(x.waiting, func(c *call) bool { return c.id == result.CallID })
	if i < 0 {
		return &call{label: plain(cmp.Or(result.Name, "tool")) + "()", key: digest(result.Name)}
	}
	c := x.waiting[i]
	x.waiting = slices.Delete(x.waiting, i, i+1)
	return c
}

// mostSecrets and shortestSecret keep the check for known secrets quick, and off common words.
const mostSecrets, shortestSecret = 200, 8

func (x *Index) redact(text string) (redacted string, secrets []string) {
	if x.Redact != nil {
		text = x.Redact(text)
	}
	return secret.Redact(text)
}

func (x *Index) learnSecrets(text string) string {
	text, found := x.redact(text)
	for _, s := range found {
		// A word of letters alone is more likely a name in code.
		if len(s) >= shortestSecret && strings.ContainsAny(s, "0123456789") && len(x.secrets) < mostSecrets && !slices.Contains(x.secrets, s) {
			x.secrets = append(x.secrets, strings.Clone(s))
		}
	}
	return text
}

// Withhold returns text, which is about to be copied from a message, without
// credentials and without what the caller redacts.
func (x *Index) Withhold(text string) string {
	text, _ = x.redact(text)
	return x.withoutKnownSecrets(text)
}

func (x *Index) withoutKnownSecrets(text string) string {
	for _, s := range x.secrets {
		text = strings.ReplaceAll(text, s, secret.Withheld)
	}
	return text
}
