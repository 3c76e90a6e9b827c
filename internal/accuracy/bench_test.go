package accuracy

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func strategies() []Strategy {
	return slices.Concat([]Strategy{Winnow{}.Named("winnow")}, Ablations(), Baselines())
}

func BenchmarkAccuracy(b *testing.B) { Benchmark(b, strategies()) }

// BenchmarkAccuracyOwnTokenizer leaves the transport to estimate Claude's tokens,
// as it does when it is given no Models entry.
func BenchmarkAccuracyOwnTokenizer(b *testing.B) {
	coding := Works()[0]
	replays := coding.Replays(coding.Recorded(b))
	b.Run("usage-reported", func(b *testing.B) { Measure(b, replays, Winnow{OwnTokenizer: true, Usage: true}.Named("winnow")) })
	b.Run("no-usage", func(b *testing.B) { Measure(b, replays, Winnow{OwnTokenizer: true}.Named("winnow")) })
}

// BenchmarkAccuracyWithNoBudget gives the bill for leaving Winnow on where it is never needed.
func BenchmarkAccuracyWithNoBudget(b *testing.B) {
	for _, work := range Works()[:2] {
		b.Run(work.Name, func(b *testing.B) { Measure(b, unlimited(work.Replays(work.Recorded(b))), Winnow{}.Named("winnow")) })
	}
}

func unlimited(replays []Replay) []Replay {
	for i := range replays {
		replays[i].Budget = 100_000_000
	}
	return replays
}

func TestAConversationThatFitsCostsWhatItWouldAlone(t *testing.T) {
	for _, work := range Works()[:3] {
		score, err := RunAll(t.Context(), unlimited(work.Replays(work.sampled(t)[:2])), Winnow{}.Named("winnow"))
		require.NoError(t, err)
		require.Positive(t, score.Bill)
		require.Equal(t, score.FullBill, score.Bill, work.Name)
		require.Zero(t, score.Fetches, work.Name)
	}
}
