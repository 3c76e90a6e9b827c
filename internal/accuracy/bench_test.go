package accuracy

import (
	"slices"
	"testing"
)

func BenchmarkAccuracy(b *testing.B) {
	Benchmark(b, slices.Concat([]Strategy{Winnow{}.Named("winnow"), Winnow{Recalls: true}.Named("winnow-scripted-recall")}, Ablations(), Baselines()))
}

// BenchmarkAccuracyOwnTokenizer leaves the transport to estimate Claude's tokens,
// as it does when it is given no Models entry.
func BenchmarkAccuracyOwnTokenizer(b *testing.B) {
	coding := Works()[0]
	replays := coding.Replays(coding.Recorded(b))
	b.Run("usage-reported", func(b *testing.B) { benchmark(b, replays, Winnow{OwnTokenizer: true, Usage: true}.Named("winnow")) })
	b.Run("no-usage", func(b *testing.B) { benchmark(b, replays, Winnow{OwnTokenizer: true}.Named("winnow")) })
}
