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
BenchmarkAccuracy/corpus/coding/winnow-no-ledger-8   1   12.34 %needs-kept   0.5 bill   1 failed
BenchmarkAccuracy/corpus/chat/winnow-no-ledger       1   56.78 %evidence-kept   2 bill   2 failed
BenchmarkAccuracy/corpus/coding-32k/winnow-8   1   0 %doctored   81.25 %passages-kept   0.58 bill   4 failed
BenchmarkAccuracy/corpus/codex/winnow-8   1   74.5 %passages-kept   99 %plans-kept   0.48 bill   1 failed
`
	var tables strings.Builder
	svg := filepath.Join(t.TempDir(), "chart.svg")
	require.NoError(t, run(strings.NewReader(output), &tables, svg))
	assert.Contains(t, tables.String(), `| corpus | needs | bill | at 32,000: passages | doctored | bill | codex: passages | plans | bill | failed |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|
| Winnow, no ledger | 12.3% | 0.50 | | | | | | | 1 |
| Winnow | | | 81.2% | 0.0% | 0.58 | 74.5% | 99.0% | 0.48 | 5 |

| corpus | chat: evidence | bill | failed |
|---|--:|--:|--:|
| Winnow, no ledger | 56.8% | 2.00 | 2 |

`)
	drawn, err := os.ReadFile(svg)
	require.NoError(t, err)
	assert.Contains(t, string(drawn), ">56.8%<")
	assert.Contains(t, string(drawn), ">74.5%<")

	assert.ErrorContains(t, run(strings.NewReader("PASS\n"), &tables, svg), "no results")
}
