package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReport(t *testing.T) {
	const output = `goos: linux
BenchmarkAccuracy/corpus/chat/held-out/winnow-no-record   1   56.78 %evidence-kept   2 bill   2.5 bill-with-fetches   2 failed
BenchmarkAccuracy/corpus/coding-32k/held-out/winnow-8   1   74.5 %answers-kept   81.25 %passages-kept   0.58 bill   0.61 bill-with-fetches   4 failed
BenchmarkAccuracy/corpus/coding-32k/held-out/fifo-8   1   60 %passages-kept   1.4 bill   1.5 bill-with-fetches   0 failed
BenchmarkAccuracy/corpus/coding-32k/tuning/winnow-8   1   99 %passages-kept   0.1 bill   0.2 bill-with-fetches   0 failed
`
	var tables strings.Builder
	svg := filepath.Join(t.TempDir(), "chart.svg")
	require.NoError(t, run(strings.NewReader(output), &tables, "held-out", svg))
	assert.Contains(t, tables.String(), `| corpus, chat | bill with fetches | evidence | bill | failed |
|---|--:|--:|--:|--:|
| Winnow, no record | 2.500 | 56.8% | 2.000 | 2 |

| corpus, coding-32k | bill with fetches | passages | answers | bill | failed |
|---|--:|--:|--:|--:|--:|
| Winnow | 0.610 | 81.2% | 74.5% | 0.580 | 4 |
| FIFO | 1.500 | 60.0% | | 1.400 | 0 |

`)
	drawn, err := os.ReadFile(svg)
	require.NoError(t, err)
	assert.Contains(t, string(drawn), ">56.8%<")
	assert.Contains(t, string(drawn), ">74.5%<")
	assert.Contains(t, string(drawn), ">0.61<")

	require.NoError(t, run(strings.NewReader(output), &tables, "tuning", ""))
	assert.Contains(t, tables.String(), "| Winnow | 0.200 | 99.0% | 0.100 | 0 |")

	assert.ErrorContains(t, run(strings.NewReader("PASS\n"), &tables, "held-out", svg), "no results")
}
