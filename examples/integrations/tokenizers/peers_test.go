package tokenizers

import (
	"fmt"
	"strings"
	"testing"

	pkoukk "github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tiktokengo "github.com/tiktoken-go/tokenizer"

	"github.com/winnow/winnow/internal/testkit/bench"
	"github.com/winnow/winnow/tokenizer"
)

var encodings = []struct {
	name string
	ours *tokenizer.Encoding
}{{"o200k", tokenizer.O200K()}, {"cl100k", tokenizer.CL100K()}}

// counters returns ours and then the peers', each by its fastest way to count.
func counters(tb testing.TB, name string, ours *tokenizer.Encoding) []bench.Counter {
	pkoukk.SetBpeLoader(loader.NewOfflineLoader())
	first, err := pkoukk.GetEncoding(name + "_base")
	require.NoError(tb, err)
	second, err := tiktokengo.Get(tiktokengo.Encoding(name + "_base"))
	require.NoError(tb, err)
	return []bench.Counter{
		{Name: "winnow", Count: ours.Count},
		{Name: "pkoukk", Count: func(text string) int { return len(first.EncodeOrdinary(text)) }},
		{Name: "tiktoken-go", Count: func(text string) int {
			count, err := second.Count(text)
			assert.NoError(tb, err)
			return count
		}},
	}
}

// Unlike the root module's tests, this gives pkoukk its own patterns and files.
func TestCountsAgreeWithPkoukk(t *testing.T) {
	texts := bench.Texts(t)
	for _, e := range encodings {
		peer := counters(t, e.name, e.ours)[1]
		for _, text := range texts {
			sample := text.Body[:50_000]
			assert.Equal(t, peer.Count(sample), e.ours.Count(sample), "%s: %s", e.name, text.Name)
		}
	}
}

func BenchmarkCount(b *testing.B) {
	texts := append(bench.Texts(b), bench.Runs()...)
	for _, e := range encodings {
		all := counters(b, e.name, e.ours)
		for _, text := range texts {
			b.Run(e.name+"/"+text.Name, func(b *testing.B) { bench.Speed(b, text.Body, all...) })
		}
	}
}

func BenchmarkFirstCount(b *testing.B) {
	for _, e := range encodings {
		b.Run(e.name, func(b *testing.B) {
			bench.FirstCount(b, bench.Winnow(strings.ToUpper(e.name)), bench.Program{
				Name:    "pkoukk",
				Imports: []string{"github.com/pkoukk/tiktoken-go", "github.com/pkoukk/tiktoken-go-loader"},
				Count: fmt.Sprintf(`tiktoken.SetBpeLoader(tiktoken_loader.NewOfflineLoader())
					encoding, _ := tiktoken.GetEncoding("%s_base")
					return len(encoding.EncodeOrdinary(text))`, e.name),
			}, bench.Program{
				Name:    "tiktoken-go",
				Imports: []string{"github.com/tiktoken-go/tokenizer/codec"},
				Count:   fmt.Sprintf("count, _ := codec.New%sBase().Count(text)\nreturn count", strings.ToUpper(e.name[:1])+e.name[1:]),
			})
		})
	}
}
