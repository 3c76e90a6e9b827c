package accuracy

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/corpus"
)

// Work is a kind of conversation, with the budget at which it is measured.
type Work struct {
	Name string

	// set names the corpus's transcripts, if Name does not.
	set         string
	budget      func(*Counter, []contextmgr.Message) int
	maxRequests int

	// write makes up a transcript, and the benchmarks use that many samples.
	// It is nil for work that is only recorded.
	write   func(*script)
	api     wire.API
	samples int
}

// Works returns the kinds of work that the benchmarks cover.
func Works() []Work {
	return []Work{
		{Name: "coding", budget: constant(16_000), maxRequests: 150, write: writeCoding, api: wire.Anthropic, samples: 4},
		{Name: "support", budget: TightBudget, write: writeSupport, api: wire.OpenAIChat, samples: 20},
		{Name: "chat", budget: constant(4_000), write: writeChat, api: wire.OpenAIChat, samples: 2},
		{Name: "coding-32k", set: "coding", budget: constant(32_000), maxRequests: 150},
		{Name: "coding-64k", set: "coding", budget: constant(64_000), maxRequests: 150},
		{Name: "codex", budget: constant(32_000), maxRequests: 150},
	}
}

func constant(budget int) func(*Counter, []contextmgr.Message) int {
	return func(*Counter, []contextmgr.Message) int { return budget }
}

// TightBudget is the system prompt, 400 tokens, and a third of the rest of msgs.
func TightBudget(counter *Counter, msgs []contextmgr.Message) int {
	prompt := promptLength(msgs)
	return counter.Size(msgs[:prompt]) + 400 + counter.Size(msgs[prompt:])/3
}

// Replays sets the transcripts to the work's budget.
func (w Work) Replays(transcripts []Transcript) []Replay {
	replays := make([]Replay, len(transcripts))
	for i, t := range transcripts {
		counter := NewCounter()
		replays[i] = Replay{
			Transcript: t, Counter: counter, Budget: w.budget(counter, t.Request.Messages),
			MaxRequests: w.maxRequests,
		}
	}
	return replays
}

// The halves of a work's recordings. Settings are chosen on the first, and figures
// are reported from the second.
const (
	Tuning  = "tuning"
	HeldOut = "held-out"
)

// halves are dealt the corpus's tasks in turn.
var halves = [...]string{Tuning, HeldOut}

// trial matches the ID of one of several recordings of a task. They stay in one
// half, or the other would not be unseen.
var trial = regexp.MustCompile(`^(\w+-\d+)-\d+$`)

// Recorded returns the corpus's transcripts of this work, or skips.
func (w Work) Recorded(tb testing.TB) []Transcript {
	tb.Helper()
	return w.recorded(tb, halves[:]...)
}

// Half returns those of one half.
func (w Work) Half(tb testing.TB, half string) []Transcript {
	tb.Helper()
	return w.recorded(tb, half)
}

func (w Work) recorded(tb testing.TB, wanted ...string) []Transcript {
	tb.Helper()
	var transcripts []Transcript
	tasks := map[string]bool{}
	for _, row := range corpus.Transcripts(tb, cmp.Or(w.set, w.Name)) {
		tasks[trial.ReplaceAllString(row.ID, "$1")] = true
		if !slices.Contains(wanted, halves[(len(tasks)-1)%len(halves)]) {
			continue
		}
		t, err := fromCorpus(row)
		if err != nil {
			tb.Fatal(err)
		}
		transcripts = append(transcripts, t)
	}
	return transcripts
}

func (w Work) sampled(tb testing.TB) []Transcript {
	tb.Helper()
	transcripts, err := w.Generated(w.samples)
	if err != nil {
		tb.Fatal(err)
	}
	return transcripts
}

// RunAll returns the total score of a strategy on the replays.
func RunAll(ctx context.Context, replays []Replay, strategy Strategy) (Score, error) {
	scores, err := inParallel(replays, func(r Replay) (Score, error) { return r.Run(ctx, strategy) })
	var total Score
	for _, score := range scores {
		total.Add(score)
	}
	return total, err
}

func inParallel[In, Out any](inputs []In, run func(In) (Out, error)) ([]Out, error) {
	outputs, errs := make([]Out, len(inputs)), make([]error, len(inputs))
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for i, input := range inputs {
		slots <- struct{}{}
		running.Go(func() {
			outputs[i], errs[i] = run(input)
			<-slots
		})
	}
	running.Wait()
	return outputs, errors.Join(errs...)
}

// Benchmark runs the strategies as sub-benchmarks named generated/work/strategy
// and, where the corpus is present, corpus/work/half/strategy.
func Benchmark(b *testing.B, strategies []Strategy) {
	compare := func(b *testing.B, replays []Replay) {
		for _, strategy := range strategies {
			b.Run(strategy.Name, func(b *testing.B) { Measure(b, replays, strategy) })
		}
	}
	b.Run("generated", func(b *testing.B) {
		for _, work := range Works() {
			if work.write != nil {
				b.Run(work.Name, func(b *testing.B) { compare(b, work.Replays(work.sampled(b))) })
			}
		}
	})
	b.Run("corpus", func(b *testing.B) {
		for _, work := range Works() {
			b.Run(work.Name, func(b *testing.B) {
				for _, half := range halves {
					b.Run(half, func(b *testing.B) { compare(b, work.Replays(work.recorded(b, half))) })
				}
			})
		}
	})
}

// Measure reports the figures of a strategy on the replays.
func Measure(b *testing.B, replays []Replay, strategy Strategy) {
	// Each request leaves copies of its history behind, and collecting them as often
	// as Go would takes about a fifth of a replay.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	var score Score
	for b.Loop() {
		var err error
		if score, err = RunAll(b.Context(), replays, strategy); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(0, "ns/op")
	if score.Questions > 0 {
		b.ReportMetric(Percent(score.Evidenced, score.Questions), "%evidence-kept")
		b.ReportMetric(float64(score.Questions), "questions")
	} else if score.Needs > 0 {
		b.ReportMetric(Percent(score.Kept, score.Needs), "%needs-kept")
		b.ReportMetric(float64(score.Needs), "needs")
	}
	if score.Passages > 0 {
		b.ReportMetric(Percent(score.PassagesKept, score.Passages), "%passages-kept")
		b.ReportMetric(float64(score.Passages), "passages")
	}
	if score.Plans > 0 {
		b.ReportMetric(Percent(score.PlansKept, score.Plans), "%plans-kept")
		b.ReportMetric(float64(score.Plans), "plans")
	}
	if score.Answers > 0 {
		b.ReportMetric(Percent(score.AnswersKept, score.Answers), "%answers-kept")
		b.ReportMetric(float64(score.Answers), "answers")
	}
	b.ReportMetric(Percent(score.Altered, score.OverBudget), "%altered")
	b.ReportMetric(score.RelativeBill(), "bill")
	b.ReportMetric(score.BillWithFetches(), "bill-with-fetches")
	b.ReportMetric(float64(score.Fetches), "fetches")
	b.ReportMetric(float64(score.Asks), "asks")
	b.ReportMetric(float64(score.Summaries), "summaries")
	b.ReportMetric(float64(score.Failed), "failed")
	if score.FirstFailure != nil {
		b.Logf("first failure: %v", score.FirstFailure)
	}
}
