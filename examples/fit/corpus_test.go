package main

import (
	"flag"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/examples/fit/requestfile"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
)

var everyRow = flag.Bool("all", false, "fit every recorded request, and not a sample")

// TestRecordedRequests fits each request to several shares of its own size.
func TestRecordedRequests(t *testing.T) {
	for file, stride := range map[string]int{"transcripts/support": 15, "transcripts/chat": 6, "transcripts/coding": 32, "usage": 10} {
		t.Run(file, func(t *testing.T) {
			if testing.Short() && file != "transcripts/support" {
				t.Skip("skipped: a short run fits only the support transcripts")
			}
			var used []float64
			refused := 0
			for i, row := range corpus.Rows[corpus.Transcript](t, "corpus/"+file+".jsonl.gz") {
				in, err := requestfile.Parse(row.Request, requestfile.Hints{})
				require.NoError(t, err, row.ID)
				require.Equal(t, row.API, string(in.Request.API), row.ID)
				if i%stride != 0 && !*everyRow || strict.Validate(row.API, row.Request) != nil {
					continue
				}
				body := string(row.Request)
				size := countOf(t, body)
				for _, budget := range []int{size * 9 / 10, size * 6 / 10, size/10 + 1} {
					stdout, stderr, status := runFit(t, body, "-budget", strconv.Itoa(budget))
					if status == exitCannotFit {
						refused++
						continue
					}
					require.Zero(t, status, "%s at %d: %s", row.ID, budget, stderr)
					require.NoError(t, strict.Validate(row.API, []byte(stdout)), "%s at %d", row.ID, budget)
					after := countOf(t, stdout, "-api", row.API)
					require.LessOrEqual(t, after, budget, row.ID)
					used = append(used, float64(after)/float64(budget))
				}
			}
			slices.Sort(used)
			require.NotEmpty(t, used)
			t.Logf("%d fitted, %d cannot fit; share of the budget used: least %.2f, median %.2f", len(used), refused, used[0], used[len(used)/2])
			require.Greater(t, used[len(used)/2], 0.8)
		})
	}
}
