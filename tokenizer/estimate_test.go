package tokenizer

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func estimatedModels() []string {
	return []string{"claude-opus-4-6", "claude-opus-5", "gemini-3-pro", "made-up-9"}
}

const (
	proseToEstimate = "The harbour was quiet that morning, and nobody noticed when the second boat slipped its mooring. "
	codeToEstimate  = "func (s *orderStore) findByID(id int64) (*Order, error) {\n\tif id <= 0 {\n\t\treturn nil, errNotFound\n\t}\n\treturn s.rows[id], nil\n}\n"
	jsonToEstimate  = `{"order_id":"W2378156","total":1834.25,"items":[{"sku":4202497723,"inStock":true}]}`
)

func TestTraits(t *testing.T) {
	for text, want := range map[string]traits{
		"":             {},
		"日本のカメラ":       {kana: 4},
		"information":  {letters: 11, lateLetters: 4},
		"getURL":       {letters: 6, humps: 1, capitals: 2},
		"a.b();\r\n":   {letters: 2, symbolRuns: 2, symbolWords: 1, symbolLines: 1},
		"1234567 8":    {groupedDigits: 4},
		"    12 界\xff": {groupedDigits: 1, paddedNumbers: 1},
	} {
		assert.Equal(t, want, traitsOf(text), text)
	}
}

func TestEstimatesStayNearTheirFamilysHabits(t *testing.T) {
	ratio := func(model, text string) float64 {
		text = strings.Repeat(text, 20)
		return float64(tokenizerOf(model).Count(text)) / float64(O200K().Count(text))
	}
	assert.InDelta(t, 1.05, ratio("claude-opus-4-6", proseToEstimate), 0.06)
	assert.InDelta(t, 1.25, ratio("claude-opus-4-6", codeToEstimate), 0.1)
	assert.InDelta(t, 1.3, ratio("claude-opus-5", proseToEstimate)/ratio("claude-opus-4-6", proseToEstimate), 0.1)
	assert.InDelta(t, 1, ratio("gemini-3-pro", proseToEstimate), 0.03)
	assert.InDelta(t, 1.4, ratio("gemini-3-pro", jsonToEstimate), 0.1, "each digit is a token")
}

func TestAnUnknownModelIsNeverBelowTheReference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{proseToEstimate, codeToEstimate, jsonToEstimate, strings.Repeat("안녕하세요", 200), strings.Repeat("한", 1000)}
	for _, script := range [][2]rune{{'가', '힣'}, {'一', '龥'}, {'ぁ', 'ん'}, {'а', 'я'}, {'😀', '🙏'}, {' ', '~'}} {
		runes := make([]rune, 1000)
		for i := range runes {
			runes[i] = script[0] + random.Int32N(script[1]-script[0]+1)
		}
		texts = append(texts, string(runes))
	}
	for _, text := range texts {
		assert.GreaterOrEqual(t, tokenizerOf("made-up-9").Count(text), max(O200K().Count(text), CL100K().Count(text)))
	}
}

func TestEstimatesDoNotAllocate(t *testing.T) {
	for _, name := range estimatedModels() {
		count := tokenizerOf(name).Count
		assert.Zero(t, testing.AllocsPerRun(10, func() { count(proseToEstimate + codeToEstimate + jsonToEstimate + "안녕하세요") }), name)
	}
}

func FuzzEstimate(f *testing.F) {
	for _, seed := range []string{"", "  1", "ありがとうございます", "a <|endoftext|> b\xff\xfe", codeToEstimate} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range estimatedModels() {
			count := tokenizerOf(name).Count(text)
			require.Equal(t, text != "", count > 0, name)
			require.LessOrEqual(t, count, 3*len(text), name)
		}
	})
}

func BenchmarkEstimate(b *testing.B) {
	text := strings.Repeat(proseToEstimate+codeToEstimate+jsonToEstimate, 100)
	for _, name := range append([]string{"gpt-4o"}, estimatedModels()...) {
		b.Run(name, func(b *testing.B) {
			count := tokenizerOf(name).Count
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				count(text)
			}
		})
	}
}
