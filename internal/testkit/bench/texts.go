package bench

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/count/bpe"
	"github.com/winnow/winnow/internal/count/bpe/tables"
)

// Text is something to count.
type Text struct{ Name, Body string }

const (
	textSize = 500_000
	runSize  = 100_000
)

// Texts returns about 500 KB each of prose, source code, JSON and Chinese, none
// of which repeats. The first two come from the Go distribution.
func Texts(tb testing.TB) []Text {
	tb.Helper()
	prose := goSources(tb, "testdata/Isaac.Newton-Opticks.txt")
	return []Text{
		{"prose", prose},
		{"code", goSources(tb, "net/http/*.go")},
		{"json", records(tb, strings.Fields(prose))},
		{"chinese", chinese()},
	}
}

// Runs returns 100 KB each of one letter and of random letters.
func Runs() []Text {
	random := rand.New(rand.NewPCG(1, 1))
	letters := make([]byte, runSize)
	for i := range letters {
		letters[i] = 'a' + byte(random.IntN(26))
	}
	return []Text{{"run-of-a", strings.Repeat("a", runSize)}, {"run-of-letters", string(letters)}}
}

func goSources(tb testing.TB, pattern string) string {
	tb.Helper()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(tb, err)
	paths, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src", pattern))
	require.NoError(tb, err)
	var text []byte
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(tb, err)
		if text = append(text, file...); len(text) >= textSize {
			return string(text[:textSize])
		}
	}
	tb.Skipf("skipped: this Go distribution lacks src/%s", pattern)
	return ""
}

// records makes JSON such as a tool returns, with IDs, dates, figures and words.
func records(tb testing.TB, words []string) string {
	tb.Helper()
	type item struct {
		Name     string  `json:"name"`
		Price    float64 `json:"unit_price"`
		Quantity int     `json:"quantity"`
	}
	type order struct {
		ID      string `json:"order_id"`
		Created string `json:"created_at"`
		Paid    bool   `json:"paid"`
		Note    string `json:"note"`
		Items   []item `json:"items"`
	}
	random := rand.New(rand.NewPCG(2, 2))
	phrase := func(length int) string {
		start := random.IntN(len(words) - length)
		return strings.Join(words[start:start+length], " ")
	}
	var text strings.Builder
	for text.Len() < textSize {
		record := order{
			ID:      fmt.Sprintf("ord_%016x", random.Uint64()),
			Created: time.Unix(1.7e9+random.Int64N(1e8), 0).UTC().Format(time.RFC3339),
			Paid:    random.IntN(2) == 0,
			Note:    phrase(1 + random.IntN(12)),
		}
		for range 1 + random.IntN(4) {
			record.Items = append(record.Items, item{phrase(2), float64(random.IntN(1e5)) / 100, 1 + random.IntN(20)})
		}
		require.NoError(tb, json.NewEncoder(&text).Encode(record))
	}
	return text.String()
}

// chinese strings together clauses of the Chinese words in o200k. It draws them
// by Zipf's law, taking a lower rank to mean a commoner word.
func chinese() string {
	var words []string
	for _, token := range bpe.Ranked(tables.O200KTokens) {
		if !strings.ContainsFunc(token, func(r rune) bool { return !unicode.Is(unicode.Han, r) }) {
			words = append(words, token)
		}
	}
	random := rand.New(rand.NewPCG(3, 3))
	stops := []string{"，", "，", "，", "、", "。", "。\n"}
	var text strings.Builder
	for text.Len() < textSize {
		for range 2 + random.IntN(12) {
			text.WriteString(words[int(math.Pow(float64(len(words)), random.Float64()))-1])
		}
		text.WriteString(stops[random.IntN(len(stops))])
	}
	return text.String()
}
