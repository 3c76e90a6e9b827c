package accuracy

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/corpus"
)

func TestGoodSuggestionsScoreWellAndBadOnesBadly(t *testing.T) {
	right := pruneAll(t, generatedPauses(t, good), 0.8, false)
	assert.Equal(t, right.Needs, right.Kept)
	assert.Less(t, right.KeptByFIFO, right.Kept)
	assert.Less(t, right.After, right.Before)
	assert.Greater(t, Percent(right.SparePruned, right.Pruned), 95.0, "precision")
	assert.Greater(t, Percent(right.SparePruned, right.Spare), 50.0, "recall")

	wrong := generatedPauses(t, bad)
	bare, saved := pruneAll(t, wrong, 0.8, false), pruneAll(t, wrong, 0.8, true)
	assert.Less(t, Percent(bare.SparePruned, bare.Pruned), 50.0, "precision")
	assert.Less(t, Percent(bare.Kept, bare.Needs), 50.0)
	// It holds the paths, but not the names in the code, which are the other needs here.
	assert.Greater(t, Percent(saved.Kept, saved.Needs), 50.0, "the record makes up for some of a bad model's faults")
}

func TestAReplyWithNoSuggestionsPrunesNothing(t *testing.T) {
	total := pruneAll(t, generatedPauses(t, func(Pause) Suggester { return saying("Carry on.") }), 0.5, true)
	assert.Equal(t, total.Before, total.After)
	assert.Zero(t, total.Pruned)
	assert.Equal(t, total.Needs, total.Kept)
	assert.Equal(t, total.Needs, total.KeptByFIFO)
}

func BenchmarkAccuracyOfSuggestions(b *testing.B) {
	b.Run("scripted", func(b *testing.B) {
		b.Run("good", func(b *testing.B) { bothWays(b, generatedPauses(b, good), 0.8) })
		b.Run("bad", func(b *testing.B) { bothWays(b, generatedPauses(b, bad), 0.8) })
		b.Run("mixed", func(b *testing.B) { sweep(b, generatedPauses(b, mixed)) })
	})
	b.Run("live", func(b *testing.B) {
		model, ok := liveModelFrom(os.Getenv)
		if !ok {
			b.Skip("skipped: OPENAI_API_KEY is not set")
		}
		sweep(b, generatedPauses(b, model.suggester))
	})
	b.Run("model-labelled", func(b *testing.B) {
		for _, work := range Works()[:2] {
			b.Run(work.Name, func(b *testing.B) { sweep(b, labelledPauses(b, work)) })
		}
	})
}

func labelledPauses(tb testing.TB, work Work) []Pause {
	type label struct {
		ID    string `json:"id"`
		At    int    `json:"at"`
		Reply string `json:"reply"`
	}
	var pauses []Pause
	transcripts := work.Recorded(tb)
	for _, l := range corpus.Rows[label](tb, "corpus/suggestions.jsonl") {
		if i := slices.IndexFunc(transcripts, func(t Transcript) bool { return t.ID == l.ID }); i >= 0 {
			require.Zero(tb, corpusShift(transcripts[i].Request), "the labels' IDs would be off")
			pauses = append(pauses, Pause{Transcript: transcripts[i], Counter: NewCounter(), At: l.At, Suggest: saying(l.Reply)})
		}
	}
	return pauses
}

func saying(reply string) Suggester {
	return func(context.Context, []contextmgr.Message) (string, error) { return reply, nil }
}

func sweep(b *testing.B, pauses []Pause) {
	for _, threshold := range []float64{0.5, 0.6, 0.7, 0.8, 0.9} {
		b.Run(fmt.Sprint(threshold), func(b *testing.B) {
			bothWays(b, pauses, threshold)
			b.Run("fifo-with-record", func(b *testing.B) { benchmarkPruning(b, oldestFirst(b, pauses, threshold), threshold, true) })
		})
	}
}

func bothWays(b *testing.B, pauses []Pause, threshold float64) {
	b.Run("record", func(b *testing.B) { benchmarkPruning(b, pauses, threshold, true) })
	b.Run("no-record", func(b *testing.B) { benchmarkPruning(b, pauses, threshold, false) })
}

// oldestFirst swaps each pause's suggestions for the messages that FIFO drops to
// free as much, so that FIFO can be given the record too.
func oldestFirst(tb testing.TB, pauses []Pause, threshold float64) []Pause {
	swapped, err := inParallel(pauses, func(p Pause) (Pause, error) {
		result, err := p.Prune(tb.Context(), threshold, false)
		p.Suggest = scripted(p, func(i int, _ bool) float64 { return float64(count(i < result.fifoStart)) })
		return p, err
	})
	require.NoError(tb, err)
	return swapped
}

// generatedPauses stop generated transcripts two thirds of the way through.
func generatedPauses(tb testing.TB, suggester func(Pause) Suggester) []Pause {
	var pauses []Pause
	for _, work := range Works()[:2] {
		transcripts, err := work.Generated(3)
		require.NoError(tb, err)
		for _, t := range transcripts {
			ends := t.requests()
			p := Pause{Transcript: t, Counter: NewCounter(), At: ends[len(ends)*2/3]}
			p.Suggest = suggester(p)
			pauses = append(pauses, p)
		}
	}
	return pauses
}

// scripted stands in for a model whose quality is known. To be that, it is told
// which messages are spare; the library under test is not.
func scripted(p Pause, confidence func(i int, spare bool) float64) Suggester {
	var block strings.Builder
	fmt.Fprintf(&block, "<prune_suggestions><context_summary>%s</context_summary>", FixedSummary)
	needs := p.laterNeeds()
	for i := range p.At {
		fmt.Fprintf(&block, `<suggestion id="%v" confidence="%.2f" reason="scripted" />`, contextmgr.ID(i+1), confidence(i, p.spare(i, needs)))
	}
	return saying(block.String() + "</prune_suggestions>")
}

// good names the spare messages, and bad all the others.
func good(p Pause) Suggester {
	return scripted(p, func(_ int, spare bool) float64 { return float64(count(spare)) })
}

func bad(p Pause) Suggester {
	return scripted(p, func(_ int, spare bool) float64 { return float64(count(!spare)) })
}

// mixed is unsure, but tends to be surer of spare messages.
func mixed(p Pause) Suggester {
	random := rand.New(rand.NewPCG(uint64(p.At), 2))
	return scripted(p, func(_ int, spare bool) float64 { return 0.3 + 0.15*float64(count(spare)) + 0.55*random.Float64() })
}

func benchmarkPruning(b *testing.B, pauses []Pause, threshold float64, record bool) {
	var total Pruning
	for b.Loop() {
		total = pruneAll(b, pauses, threshold, record)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(Percent(total.Before-total.After, total.Before), "%freed")
	b.ReportMetric(Percent(total.SparePruned, total.Pruned), "%precision")
	b.ReportMetric(Percent(total.SparePruned, total.Spare), "%recall")
	b.ReportMetric(Percent(total.Kept, total.Needs), "%needs-kept")
	b.ReportMetric(Percent(total.KeptByFIFO, total.Needs), "%fifo-kept")
	b.ReportMetric(float64(total.Needs), "needs")
}

func pruneAll(tb testing.TB, pauses []Pause, threshold float64, record bool) (total Pruning) {
	results, err := inParallel(pauses, func(p Pause) (Pruning, error) { return p.Prune(tb.Context(), threshold, record) })
	require.NoError(tb, err)
	for _, result := range results {
		total.Add(result)
	}
	return total
}
