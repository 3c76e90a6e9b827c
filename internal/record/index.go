// Package record writes what a colleague would want on taking over from hidden
// messages: the plan, the changes asked for and their answers, what commands last said,
// and the values that came from data, each with its owner.
//
// Each list runs from old to new, and has a limit of its own, so that a larger budget does
// not fill the record with more. A command whose latest run is in view is left out, and so is
// a field that a repeat of the same call has replaced. Items that share a value all show it.
package record

import (
	"cmp"
	"crypto/sha256"
	"iter"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/secret"
)

// Author says who wrote a text.
type Author int

// The authors. Call is the agent, in a tool's arguments.
const (
	Tool Author = iota
	User
	Agent
	Call
	authors
)

// Message is a message as the record reads it.
type Message struct {
	ID int

	// Speaker says who wrote its own words, such as "user".
	Speaker string
	Texts   []Text

	// Attachments names the files that came with it.
	Attachments []string
}

// Text is one part of a message.
type Text struct {
	Author Author
	Body   string

	// CallID and Tool belong to a call or its result, and Failed to a result.
	CallID, Tool string
	Failed       bool
}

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

	// waiting holds the calls that have no result yet, by their ID.
	waiting map[string][]*call
	lastAsk int // the latest message that made calls

	work
	attachments []attachment

	facts map[identity]*fact
	read  int

	// used has every fact's value, with when the user or the agent last wrote it.
	used map[string]int

	// secrets are withheld even where they come up again with no label.
	secrets []string
}

// mostSecrets and shortestSecret keep that check quick, and off common words.
const mostSecrets, shortestSecret = 200, 8

// NewIndex returns an empty Index.
func NewIndex(o Options) *Index {
	return &Index{Options: o, facts: map[identity]*fact{}, used: map[string]int{}, waiting: map[string][]*call{}, work: work{deeds: map[string]*deed{}}}
}

// Len returns the number of messages added.
func (x *Index) Len() int { return x.messages }

// Finding values is slow, so it has two limits, in bytes. Of a text over longestText,
// only the two ends are searched. Of messages that are added together, only each
// author's newest mostUnread are. Calls, plans and credentials are read in them all.
const longestText, mostUnread = 512 << 10, 4 << 20

// Add reads the next message.
func (x *Index) Add(m Message) { x.AddAll(slices.Values([]Message{m})) }

// AddAll reads the next messages. It goes through them twice.
func (x *Index) AddAll(messages iter.Seq[Message]) {
	var unread [authors]int
	for m := range messages {
		for _, t := range m.Texts {
			unread[t.Author] += min(len(t.Body), longestText)
		}
	}
	for m := range messages {
		x.add(m, &unread)
	}
}

func (x *Index) add(m Message, unread *[authors]int) {
	x.messages++
	for _, name := range m.Attachments {
		x.attachments = append(x.attachments, attachment{m.ID, name})
	}
	for _, t := range m.Texts {
		recent := unread[t.Author] <= mostUnread
		unread[t.Author] -= min(len(t.Body), longestText)
		t.Body = x.learnSecrets(t.Body)
		from := &source{name: m.Speaker, message: m.ID, author: t.Author}
		switch t.Author {
		case Call:
			c := x.describe(t, m.ID)
			x.await(t.CallID, c)
			if from = nil; c.purpose == acts {
				from = &source{name: "arguments of " + c.label, message: m.ID, author: Call, call: sha256.Sum256([]byte(t.Body)), repeatable: true}
			}
		case Tool:
			c := x.answer(t, m.ID)
			x.note(c, t, m.ID)
			from = c.source(m.ID)
		}
		if recent && from != nil {
			x.collect(t.Body, from)
		}
		if recent && t.Author != Tool {
			x.noteUses(t.Body)
		}
	}
	if max(len(x.facts), len(x.used)) > x.Capacity {
		x.forget()
	}
}

func (x *Index) await(id string, c *call) {
	if x.lastAsk != x.messages && len(x.waiting) > mostDeeds {
		clear(x.waiting)
	}
	// Calls of one message that share an ID are answered in their order.
	if earlier := x.waiting[id]; len(earlier) > 0 && earlier[0].message != c.message {
		delete(x.waiting, id)
	}
	x.waiting[id], x.lastAsk = append(x.waiting[id], c), x.messages
}

func (x *Index) answer(t Text, message int) *call {
	calls := x.waiting[t.CallID]
	if len(calls) == 0 {
		return &call{message: message, label: plain(cmp.Or(t.Tool, "tool")) + "()"}
	}
	if x.waiting[t.CallID] = calls[1:]; len(calls) == 1 {
		delete(x.waiting, t.CallID)
	}
	return calls[0]
}

func (x *Index) learnSecrets(text string) string {
	if x.Redact != nil {
		text = x.Redact(text)
	}
	text, found := secret.Redact(text)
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
	if x.Redact != nil {
		text = x.Redact(text)
	}
	text, _ = secret.Redact(text)
	return x.withoutKnownSecrets(text)
}

func (x *Index) withoutKnownSecrets(text string) string {
	for _, s := range x.secrets {
		text = strings.ReplaceAll(text, s, secret.Withheld)
	}
	return text
}
