// Package accuracy measures what a context manager forgets and what it costs, by
// replaying recorded conversations through it one request at a time.
//
// It shows that a fact was present in a request, not that a model would have
// used it.
package accuracy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/corpus"
)

// Transcript is a whole conversation, with what its agent turned out to need.
type Transcript struct {
	ID      string
	Request *wire.Request

	// Their indexes count in Request.Messages.
	Needs     []Need
	Questions []Question

	// Times says how long after the start each request was made, if that is known.
	Times []time.Duration
}

// timeOf returns the time of a request. With no Times, all are made at once.
func (t Transcript) timeOf(request int) time.Time {
	start := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	if request >= len(t.Times) {
		return start
	}
	return start.Add(t.Times[request])
}

// Need is text that the model used in message At, and last saw in message From.
type Need struct {
	At, From int
	Text     string
}

// Question is asked after the whole conversation. The messages in Evidence hold
// its answer.
type Question struct {
	Text     string
	Evidence []int
}

// Parse reads a request body that holds a whole conversation, and derives its needs.
func Parse(id string, api wire.API, body []byte) (Transcript, error) {
	request, err := wire.ParseRequest(api, body)
	if err != nil {
		return Transcript{}, fmt.Errorf("%s: %w", id, err)
	}
	return Transcript{ID: id, Request: request, Needs: DeriveNeeds(request.Messages)}, nil
}

// fromCorpus keeps the row's own needs and questions.
func fromCorpus(row corpus.Transcript) (Transcript, error) {
	request, err := wire.ParseRequest(wire.API(row.API), row.Request)
	if err != nil {
		return Transcript{}, fmt.Errorf("%s: %w", row.ID, err)
	}
	t, shift := Transcript{ID: row.ID, Request: request}, corpusShift(request)
	for _, n := range row.Needs {
		t.Needs = append(t.Needs, Need{At: n.At + shift, From: n.From + shift, Text: n.Text})
	}
	for _, q := range row.Questions {
		question := Question{Text: q.Question}
		for _, i := range q.Evidence {
			question.Evidence = append(question.Evidence, i+shift)
		}
		t.Questions = append(t.Questions, question)
	}
	if row.Times != nil {
		if t.Times = requestTimes(row); len(t.Times) != len(t.requests()) {
			return t, fmt.Errorf("%s: there are times for %d requests of %d", row.ID, len(t.Times), len(t.requests()))
		}
	}
	return t, nil
}

// requestTimes picks, from the times of a Responses body's items, those of the
// items that end a request.
func requestTimes(row corpus.Transcript) (times []time.Duration) {
	i, inReply := 0, true
	for _, item := range rawjson.Of(string(row.Request)).Get("input").Elements() {
		if i == len(row.Times) {
			return nil
		}
		reply := item.Get("role").Str() == "assistant" || strings.HasSuffix(item.Get("type").Str(), "_call")
		if !reply {
			if inReply {
				times = append(times, 0)
			}
			times[len(times)-1] = time.Duration(row.Times[i] * float64(time.Second))
		}
		i, inReply = i+1, reply
	}
	return times
}

// corpusShift allows for a system prompt that the corpus's indexes leave out.
func corpusShift(request *wire.Request) int {
	if p, err := apis.Named(string(request.API)); err != nil || p.SystemKey(rawjson.Value{}) == "" {
		return 0
	}
	return promptLength(request.Messages)
}

// requests returns the length of the history at each request: one for each
// reply, and a last one if the conversation ends unanswered.
func (t Transcript) requests() []int {
	var ends []int
	msgs := t.Request.Messages
	for i := promptLength(msgs) + 1; i <= len(msgs); i++ {
		if !isReply(msgs[i-1]) && (i == len(msgs) || isReply(msgs[i])) {
			ends = append(ends, i)
		}
	}
	return ends
}

// promptLength is how many leading messages make up the system prompt.
func promptLength(msgs []contextmgr.Message) int {
	n := 0
	for n < len(msgs) && (msgs[n].Role == contextmgr.RoleSystem || msgs[n].Role == contextmgr.RoleDeveloper) {
		n++
	}
	return n
}

func isReply(m contextmgr.Message) bool { return m.Role == contextmgr.RoleAssistant }

func isResult(p contextmgr.Part) bool { return p.Kind == contextmgr.PartToolResult }

// startsStep is false for a message that must stay with the call before it.
func startsStep(m contextmgr.Message) bool { return !slices.ContainsFunc(m.Parts, isResult) }
