package accuracy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/link"
)

// FixedSummary is what every summary says, over and over. It has no facts in it, so a strategy
// gets no credit for what a model might have remembered.
const FixedSummary = "The user and the assistant worked on the task. Some steps are finished and others remain."

// usualSummaryLimit is the length of a summary for which none is asked.
const usualSummaryLimit = 256

// Strategy is a way to keep a conversation within a budget.
type Strategy struct {
	Name string

	// Start is called once for each conversation.
	Start func(Setup) (Manager, error)
}

// Manager returns what it would send for the next request of its conversation.
type Manager func(context.Context, Turn) ([]contextmgr.Message, error)

// Turn is all that a Manager learns of a conversation.
type Turn struct {
	History []contextmgr.Message

	// Aside says that the last message is a question that no later history has.
	Aside bool
}

// Setup is what a Strategy has to work with.
type Setup struct {
	Budget  int
	Counter *Counter

	API   wire.API
	Model string

	// Recall is where a strategy may put its answer to the recall tool.
	Recall *func(ctx context.Context, arguments string) (string, error)

	// Encode writes a request body in the conversation's own format.
	Encode func([]contextmgr.Message) ([]byte, error)

	// Summarize charges for a request for a summary, and fills half of maxTokens
	// with FixedSummary. Zero means 256.
	Summarize func(request []contextmgr.Message, maxTokens int) string
}

// Score is the outcome of one or more replays.
type Score struct {
	// Requests were replayed, and Pressed of them had a history over the budget.
	Requests, Pressed int

	// Needs are those of the pressed requests, and Kept were in what was sent.
	Needs, Kept int

	// Passages are the calls that edit a file in answer to a pressed request, and
	// PassagesKept those whose quoted old lines were all in what was sent.
	Passages, PassagesKept int

	// Plans are the pressed requests made while a to-do list had open items, and
	// PlansKept those that showed them all.
	Plans, PlansKept int

	// Doctored are the pressed requests that showed a call with altered arguments.
	Doctored int

	// Questions were asked, and Evidenced had all their evidence in what was sent.
	Questions, Evidenced int

	// Failed counts the requests and questions that gave an error, broke the
	// budget, or lacked the system prompt or the newest message.
	Failed       int
	FirstFailure error

	// Bill is what the requests and their summaries cost, and FullBill what
	// sending everything would have. Questions are in neither.
	Bill, FullBill float64
	Summaries      int
}

// Add adds other to s.
func (s *Score) Add(other Score) {
	s.Requests += other.Requests
	s.Pressed += other.Pressed
	s.Needs += other.Needs
	s.Kept += other.Kept
	s.Passages += other.Passages
	s.PassagesKept += other.PassagesKept
	s.Plans += other.Plans
	s.PlansKept += other.PlansKept
	s.Doctored += other.Doctored
	s.Questions += other.Questions
	s.Evidenced += other.Evidenced
	s.Failed += other.Failed
	s.Bill += other.Bill
	s.FullBill += other.FullBill
	s.Summaries += other.Summaries
	if s.FirstFailure == nil {
		s.FirstFailure = other.FirstFailure
	}
}

// Percent returns part as a percentage of whole, or zero if that is zero.
func Percent(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}

// RelativeBill is the bill as a share of the bill for sending everything.
func (s Score) RelativeBill() float64 {
	if s.FullBill == 0 {
		return 0
	}
	return s.Bill / s.FullBill
}

// Replay is one conversation, ready to be put through strategies.
type Replay struct {
	Transcript
	Budget  int
	Counter *Counter

	// MaxRequests ends the replay early. Zero means no limit.
	MaxRequests int
}

// Run replays the requests, and then asks the questions that have evidence.
func (r Replay) Run(ctx context.Context, strategy Strategy) (Score, error) {
	var score Score
	paid, full := newBill(r.Counter), newBill(r.Counter)
	var model recaller
	setup := r.setup(paid.chargeSummary, &score.Summaries)
	setup.Recall = &model.answer
	manage, err := strategy.Start(setup)
	if err != nil {
		return score, fmt.Errorf("%s: %w", strategy.Name, err)
	}
	ends := r.requests()
	if r.MaxRequests > 0 {
		ends = ends[:min(len(ends), r.MaxRequests)]
	}
	var past progress
	for i, end := range ends {
		if err := ctx.Err(); err != nil {
			return score, err
		}
		history := r.Request.Messages[:end:end]
		past.catchUp(history)
		now := r.timeOf(i)
		paid.advance(now)
		full.advance(now)
		sent, ok := r.send(link.At(ctx, now), manage, Turn{History: model.extend(history)}, &score)
		paid.charge(sent)
		if recalled, err := model.recall(ctx, r.Request.Messages[end:], &past.text, sent); err != nil {
			return score, err
		} else if recalled {
			sent, ok = r.send(link.At(ctx, now), manage, Turn{History: model.extend(history)}, &score)
			paid.charge(sent)
		}
		full.charge(history)
		if score.Requests++; r.Counter.Size(history) <= r.Budget {
			continue
		}
		if score.Pressed++; doctored(model.extend(history), sent) {
			score.Doctored++
		}
		if !ok {
			sent = nil
		}
		r.judge(&past, &reading{unread: sent}, &score)
	}
	score.Bill, score.FullBill = paid.total, full.total
	summaries := score.Summaries
	r.ask(link.At(ctx, paid.last), manage, &score)
	score.Summaries = summaries
	return score, ctx.Err()
}

// progress is what the history so far holds.
type progress struct {
	messages int
	text     reading
	todos    todoList
}

func (p *progress) catchUp(history []contextmgr.Message) {
	for _, m := range history[p.messages:] {
		p.todos.follow(m)
		p.text.unread = append(p.text.unread, m)
	}
	p.messages = len(history)
}

// judge looks in what was shown for all that the recorded reply went on to use.
func (r Replay) judge(past *progress, shown *reading, score *Score) {
	tally := func(all, kept *int, texts ...string) {
		if *all++; shown.holdsAll(texts) {
			*kept++
		}
	}
	for _, need := range r.Needs {
		if need.At == past.messages {
			tally(&score.Needs, &score.Kept, need.Text)
		}
	}
	for _, reply := range r.Request.Messages[past.messages:] {
		if !isReply(reply) {
			break
		}
		for _, lines := range passages(reply, &past.text) {
			tally(&score.Passages, &score.PassagesKept, lines...)
		}
	}
	if open := past.todos.open(); open != nil {
		tally(&score.Plans, &score.PlansKept, open...)
	}
}

func (r Replay) setup(charge func([]contextmgr.Message, int), summaries *int) Setup {
	return Setup{
		Budget: r.Budget, Counter: r.Counter, API: r.Request.API, Model: r.Request.Model, Encode: r.Request.Encode,
		Summarize: func(request []contextmgr.Message, maxTokens int) string {
			length := cmp.Or(maxTokens, usualSummaryLimit) / 2
			charge(request, length)
			*summaries++
			return strings.TrimSpace(strings.Repeat(" "+FixedSummary, max(1, length/r.Counter.Count(FixedSummary))))
		},
	}
}

func (r Replay) ask(ctx context.Context, manage Manager, score *Score) {
	chat := slices.Clip(r.Request.Messages)
	for _, q := range r.Questions {
		if len(q.Evidence) == 0 || ctx.Err() != nil {
			continue
		}
		sent, ok := r.send(ctx, manage, Turn{History: append(chat, contextmgr.User(q.Text)), Aside: true}, score)
		missing := func(i int) bool { return !holds(sent, strings.TrimSpace(chat[i].Text())) }
		if score.Questions++; ok && !slices.ContainsFunc(q.Evidence, missing) {
			score.Evidenced++
		}
	}
}

// send reports whether what was sent is a request that a model could act on.
func (r Replay) send(ctx context.Context, manage Manager, turn Turn, score *Score) (sent []contextmgr.Message, ok bool) {
	sent, err := manage(ctx, turn)
	if err == nil {
		err = r.check(turn.History, sent)
	}
	if err != nil {
		score.Add(Score{Failed: 1, FirstFailure: fmt.Errorf("%s, after %d messages: %w", r.ID, len(turn.History), err)})
	}
	return sent, err == nil
}

func (r Replay) check(history, sent []contextmgr.Message) error {
	switch size := r.Counter.Size(sent); {
	case size > r.Budget:
		return fmt.Errorf("%d tokens were sent, over the budget of %d", size, r.Budget)
	case !keepsPrompt(history, sent):
		return errors.New("the system prompt was not sent")
	case !keepsNewest(history, sent):
		return errors.New("the newest message was not sent")
	}
	return nil
}
