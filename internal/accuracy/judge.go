package accuracy

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// measure is a kind of thing that a request should hold.
type measure string

const (
	needMeasure    measure = "need"
	passageMeasure measure = "passage"
	planMeasure    measure = "plan"
	answerMeasure  measure = "answer"
)

// An answer's length in tokens. A shorter reply holds little to refer to, and a
// longer one is a document.
const shortestAnswer, longestAnswer = 50, 1500

// finding is one thing that was looked for in a request.
type finding struct {
	measure measure
	missing []string
}

func (f finding) kept() bool { return len(f.missing) == 0 }

// progress is what the history so far holds.
type progress struct {
	messages int
	text     reading
	todos    todoList

	// reply is the newest one, and answer the one that the user last responded to.
	reply, answer contextmgr.Message
}

func (p *progress) catchUp(history []contextmgr.Message) {
	for _, m := range history[p.messages:] {
		p.todos.follow(m)
		p.text.unread = append(p.text.unread, m)
		if isReply(m) {
			p.reply = m
		} else if fromUser(m) {
			p.answer = p.reply
		}
	}
	p.messages = len(history)
}

// fromUser is false for text that comes with a tool's result, which is mostly the
// agent's own, such as a loaded skill.
func fromUser(m contextmgr.Message) bool { return m.Role == contextmgr.RoleUser && startsStep(m) }

// judge looks in what was shown for all that the recorded reply had to go on.
func (r Replay) judge(soFar *progress, shown *reading) (found []finding) {
	look := func(m measure, texts ...string) {
		if len(texts) > 0 {
			found = append(found, finding{m, shown.lacks(texts)})
		}
	}
	for _, need := range r.Needs {
		if need.At == soFar.messages {
			look(needMeasure, need.Text)
		}
	}
	for _, reply := range r.Request.Messages[soFar.messages:] {
		if !isReply(reply) {
			break
		}
		for _, lines := range passages(reply, &soFar.text) {
			look(passageMeasure, lines...)
		}
	}
	look(planMeasure, soFar.todos.open()...)
	look(answerMeasure, r.answerTexts(soFar.answer)...)
	return found
}

// answerTexts returns what a reply said to the user, if its length makes it an answer.
func (r Replay) answerTexts(reply contextmgr.Message) (texts []string) {
	tokens := 0
	for _, p := range reply.Parts {
		if p.Kind == contextmgr.PartText {
			texts, tokens = append(texts, strings.TrimSpace(p.Text)), tokens+r.Counter.Count(p.Text)
		}
	}
	if tokens < shortestAnswer || tokens > longestAnswer {
		return nil
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func (s *Score) tally(found []finding) {
	for _, f := range found {
		switch kept := count(f.kept()); f.measure {
		case needMeasure:
			s.Add(Score{Needs: 1, Kept: kept})
		case passageMeasure:
			s.Add(Score{Passages: 1, PassagesKept: kept})
		case planMeasure:
			s.Add(Score{Plans: 1, PlansKept: kept})
		case answerMeasure:
			s.Add(Score{Answers: 1, AnswersKept: kept})
		}
	}
}
