package accuracy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// Suggester writes a model's reply to a tagged request. It should hold a
// <prune_suggestions> block.
type Suggester func(ctx context.Context, request []contextmgr.Message) (string, error)

// Pause is a point in a conversation at which a model is asked what to forget.
type Pause struct {
	Transcript
	Counter *Counter

	// At is the length of the history.
	At      int
	Suggest Suggester
}

// Pruning is the outcome of acting on suggestions at one or more pauses.
type Pruning struct {
	// Before and After are the sizes of the request as sent.
	Before, After int

	// Pruned counts the messages that were hidden or masked, and Spare those
	// that held no later need. SparePruned were both.
	Pruned, Spare, SparePruned int

	// Needs counts the later needs that last stood before the pause. Kept are in
	// the pruned request, and KeptByFIFO in what FIFO leaves when it frees the
	// same share of the history.
	Needs, Kept, KeptByFIFO int

	// fifoStart is the index at which what FIFO leaves begins, at a single pause.
	fifoStart int
}

// Add adds other to p.
func (p *Pruning) Add(other Pruning) {
	p.Before += other.Before
	p.After += other.After
	p.Pruned += other.Pruned
	p.Spare += other.Spare
	p.SparePruned += other.SparePruned
	p.Needs += other.Needs
	p.Kept += other.Kept
	p.KeptByFIFO += other.KeptByFIFO
}

// Prune sends the history through the transport, answers with the suggestions,
// and scores the request that the transport makes next. The budget is twice the
// history and its tags, so that nothing else edits it.
func (p Pause) Prune(ctx context.Context, threshold float64, record bool) (Pruning, error) {
	const tagTokens, instructionTokens = 16, 200
	history := p.Request.Messages[:p.At:p.At]
	size := p.Counter.Size(history)
	replay := Replay{Transcript: p.Transcript, Counter: p.Counter, Budget: 2 * (size + tagTokens*p.At + instructionTokens)}

	var result Pruning
	upstream := &upstream{Setup: replay.setup(func([]contextmgr.Message, int) {}, new(int))}
	upstream.reply = func(ctx context.Context, request []contextmgr.Message) (string, error) {
		if result.Before > 0 {
			return "Noted.", nil
		}
		result.Before = p.Counter.Size(request)
		reply, err := p.Suggest(ctx, request)
		// Given the block alone, the transport prunes and asks again.
		return blockOf(reply), err
	}
	pruned := map[contextmgr.ID]bool{}
	manage, err := Winnow{Eager: true, Configure: func(c *contextmgr.Config) {
		c.HoldPrunes = false
		c.Thresholds, c.NoRecord = contextmgr.Thresholds{User: threshold, Assistant: threshold, Tool: threshold}, !record
		c.OnEvent = func(e contextmgr.Event) {
			for _, id := range e.Messages {
				pruned[id] = pruned[id] || e.Kind == contextmgr.EventPruneExecuted
			}
		}
	}}.start(upstream)
	if err != nil {
		return result, err
	}
	sent, err := manage(ctx, Turn{History: history})
	if err == nil {
		err = replay.check(history, sent)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", p.ID, err)
	}
	result.After = p.Counter.Size(sent)
	fifo := p.truncated(size * result.After / result.Before)
	result.fifoStart = p.At - len(fifo.body)
	p.score(&result, pruned, sent, fifo.messages())
	return result, nil
}

func (p Pause) score(result *Pruning, pruned map[contextmgr.ID]bool, sent, truncated []contextmgr.Message) {
	needs := p.laterNeeds()
	result.Needs = len(needs)
	for _, need := range needs {
		result.Kept += count(holds(sent, need.Text))
		result.KeptByFIFO += count(holds(truncated, need.Text))
	}
	for i := promptLength(p.Request.Messages); i < p.At; i++ {
		spare, gone := p.spare(i, needs), pruned[contextmgr.ID(i+1)]
		result.Spare += count(spare)
		result.Pruned += count(gone)
		result.SparePruned += count(spare && gone)
	}
}

func (p Pause) laterNeeds() []Need {
	return slices.DeleteFunc(slices.Clone(p.Needs), func(n Need) bool { return n.At < p.At || n.From >= p.At })
}

func (p Pause) spare(i int, needs []Need) bool {
	return !slices.ContainsFunc(needs, func(n Need) bool { return holds(p.Request.Messages[i:i+1], n.Text) })
}

// truncated returns what FIFO leaves of the history at that size.
func (p Pause) truncated(size int) *window {
	prompt := promptLength(p.Request.Messages)
	w := &window{Setup: Setup{Counter: p.Counter, Budget: size}, prompt: p.Request.Messages[:prompt], body: p.Request.Messages[prompt:p.At]}
	if w.size() > size {
		w.keepTask()
		w.dropTo(size)
	}
	return w
}

// blockOf returns a reply's suggestions without the text around them.
func blockOf(reply string) string {
	const opening, closing = "<prune_suggestions", "</prune_suggestions>"
	start, end := strings.Index(reply, opening), strings.LastIndex(reply, closing)
	if start < 0 || end < start {
		return "Noted."
	}
	return reply[start : end+len(closing)]
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
