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
	"github.com/winnow/winnow/internal/clock"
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

	// Encode writes a request body in the conversation's own format.
	Encode func([]contextmgr.Message) ([]byte, error)

	// Summarize charges for a request for a summary, and fills half of maxTokens
	// with FixedSummary. Zero means 256.
	Summarize func(request []contextmgr.Message, maxTokens int) string
}

// Score is the outcome of one or more replays.
type Score struct {
	// Requests were replayed, and OverBudget of them had a history over the budget.
	Requests, OverBudget int

	// Needs are those of the over-budget requests, and Kept were in what was sent.
	Needs, Kept int

	// Passages are the calls that edit a file in answer to an over-budget request, and
	// PassagesKept those whose quoted old lines were all in what was sent.
	Passages, PassagesKept int

	// Plans are the over-budget requests made while a to-do list had open items, and
	// PlansKept those that showed them all.
	Plans, PlansKept int

	// Answers are the over-budget requests in which the user's latest message responds
	// to a reply of 50 to 1,500 tokens, and AnswersKept those that showed it whole.
	Answers, AnswersKept int

	// Altered are the over-budget requests that showed a call with altered arguments.
	Altered int

	// Questions were asked, and Evidenced had all their evidence in what was sent.
	Questions, Evidenced int

	// Failed counts the requests and questions that gave an error, broke the
	// budget, or lacked the system prompt or the newest message.
	Failed       int
	FirstFailure error

	// Bill is what the requests, their summaries and the suggestions that they asked
	// for cost, and FullBill what sending everything would have. Questions are in neither.
	Bill, FullBill  float64
	Summaries, Asks int

	// Fetches are the requests that lacked a passage or a need, and FetchBill is
	// what one more round for each would cost.
	Fetches   int
	FetchBill float64
}

// Add adds other to s.
func (s *Score) Add(other Score) {
	s.Requests += other.Requests
	s.OverBudget += other.OverBudget
	s.Needs += other.Needs
	s.Kept += other.Kept
	s.Passages += other.Passages
	s.PassagesKept += other.PassagesKept
	s.Plans += other.Plans
	s.PlansKept += other.PlansKept
	s.Answers += other.Answers
	s.AnswersKept += other.AnswersKept
	s.Altered += other.Altered
	s.Questions += other.Questions
	s.Evidenced += other.Evidenced
	s.Failed += other.Failed
	s.Bill += other.Bill
	s.FullBill += other.FullBill
	s.Summaries += other.Summaries
	s.Asks += other.Asks
	s.Fetches += other.Fetches
	s.FetchBill += other.FetchBill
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
func (s Score) RelativeBill() float64 { return s.relative(s.Bill) }

// BillWithFetches is RelativeBill with the cost of fetching what was forgotten.
func (s Score) BillWithFetches() float64 { return s.relative(s.Bill + s.FetchBill) }

func (s Score) relative(cost float64) float64 {
	if s.FullBill == 0 {
		return 0
	}
	return cost / s.FullBill
}

// Replay is one conversation, ready to be put through strategies.
type Replay struct {
	Transcript
	Budget  int
	Counter *Counter

	// MaxRequests ends the replay early. Zero means no limit.
	MaxRequests int

	// watch, if set, is shown each request, with all that was looked for in it.
	watch func(request int, history, sent []contextmgr.Message, found []finding)
}

// Run replays the requests, and then asks the questions that have evidence.
func (r Replay) Run(ctx context.Context, strategy Strategy) (Score, error) {
	var score Score
	paid, full := newBill(r.Counter), newBill(r.Counter)
	manage, err := strategy.Start(r.setup(paid.chargeSummary, &score.Summaries))
	if err != nil {
		return score, fmt.Errorf("%s: %w", strategy.Name, err)
	}
	ends := r.requests()
	if r.MaxRequests > 0 {
		ends = ends[:min(len(ends), r.MaxRequests)]
	}
	var soFar progress
	for i, end := range ends {
		if err := ctx.Err(); err != nil {
			return score, err
		}
		history := r.Request.Messages[:end:end]
		soFar.catchUp(history)
		now := r.timeOf(i)
		paid.advance(now)
		full.advance(now)
		sent, ok := r.send(clock.At(ctx, now), manage, Turn{History: history}, &score)
		paid.charge(sent)
		if asksForSuggestions(sent) {
			paid.chargeOutput(suggestionTokens)
			score.Asks++
		}
		full.charge(history)
		shown := &reading{}
		if ok {
			shown.unread = sent
		}
		found := r.judge(&soFar, shown)
		// A strategy may forget before it must, so fetches are charged on any request.
		if tokens := tokensToFetch(found); tokens > 0 {
			score.FetchBill += fetchPrice(r.Counter.Size(sent), tokens)
			score.Fetches++
		}
		if score.Requests++; r.Counter.Size(history) > r.Budget {
			score.OverBudget++
			score.Altered += count(altersCall(history, sent))
			score.tally(found)
		}
		if r.watch != nil {
			r.watch(i+1, history, sent, found)
		}
	}
	score.Bill, score.FullBill = paid.total, full.total
	summaries := score.Summaries
	r.ask(clock.At(ctx, paid.last), manage, &score)
	score.Summaries = summaries
	return score, ctx.Err()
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
