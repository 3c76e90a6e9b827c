package tokenizer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/modelname"
)

func tokenizerOf(name string) *modelTokenizer {
	model, _ := Lookup(name)
	return model.Tokenizer.(*modelTokenizer)
}

func TestLookupSeesThroughDatesAndPrefixes(t *testing.T) {
	for name, budget := range map[string]int{
		"openai/gpt-4o-2024-08-06":                     127_000,
		"ft:gpt-4o-mini-2024-07-18:acme::9xY":          127_000,
		"gpt-5.4":                                      922_000,
		"gpt-5.4-mini":                                 272_000,
		"gpt-5.2-chat-latest":                          127_000,
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": 199_000,
		"anthropic/claude-sonnet-4.6":                  999_000,
		"models/gemini-3.1-pro-preview":                1_048_576,
		"gemini-4-argon":                               1_047_576,
	} {
		model, known := Lookup(name)
		assert.True(t, known, name)
		assert.Equal(t, budget, model.Budget(1000), name)
	}
	snapshot, _ := Lookup("gpt-4o-2024-05-13")
	assert.Equal(t, 4096, snapshot.MaxOutput)
}

func TestASiblingGetsNoGuessedWindow(t *testing.T) {
	for name, estimated := range map[string]bool{
		"gpt-5.3-codex-spark": false, "gpt-5.9": false, "gpt-4o-audio-preview": false, "gpt-4-1106-preview": false, "o3-mini-x": false,
		"claude-opus-4-9": true, "claude-sonnet-4-55": true, "gemini-2.5-flash-image": true, "gemini-2.5-flash-preview-tts": true,
		"made-up-9": true, "gpt-j-6b": true, "gpt-neox-20b": true, "": true,
	} {
		model, known := Lookup(name)
		assert.False(t, known, name)
		assert.Equal(t, Model{Name: name, Tokenizer: model.Tokenizer}, model)
		assert.Zero(t, model.Budget(0))
		assert.Equal(t, estimated, tokenizerOf(name).Estimated(), name)
	}
}

func TestOpenAIModelsGetTheirEncoding(t *testing.T) {
	for _, name := range []string{"gpt-4", "gpt-4-turbo", "gpt-35-turbo"} {
		assert.Same(t, CL100K(), tokenizerOf(name).Tokenizer, name)
	}
	for _, name := range []string{"gpt-4o", "chatgpt-4o-latest", "gpt-4.1", "o3", "gpt-6.2-sol", "gpt-oss:20b", "gpt-audio-mini"} {
		assert.Same(t, O200K(), tokenizerOf(name).Tokenizer, name)
	}
}

func TestExtraModelsComeFirst(t *testing.T) {
	extra := []Model{{Name: "llama3", Window: 1}, {Name: "Llama3:70b", Window: 2, Tokenizer: CL100K()}, {Name: "gpt-4o", Window: 3}, {Window: 4}}
	for name, window := range map[string]int{"llama3:8b": 1, "llama3:70b": 2, "azure/gpt-4o-2024-08-06": 3, "gpt-4o-mini": 128_000, "": 0} {
		model, known := Lookup(name, extra...)
		assert.Equal(t, window, model.Window, name)
		assert.Equal(t, window > 0, known, name)
		assert.Equal(t, 1, model.Tokenizer.Count("cat"), name)
	}
	own, _ := Lookup("llama3:70b", extra...)
	assert.Same(t, CL100K(), own.Tokenizer)
}

func TestBudget(t *testing.T) {
	model := Model{Window: 400, InputLimit: 272}
	for reserved, want := range map[int]int{-5: 272, 0: 272, 128: 272, 200: 200, 400: 0, 500: 0} {
		assert.Equal(t, want, model.Budget(reserved), reserved)
	}
}

func TestEveryRowOfTheTableCanBeFound(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range modelTable(time.Now()) {
		for _, name := range r.names {
			require.False(t, seen[name], name)
			seen[name] = true
			model, _ := Lookup(name)
			assert.Equal(t, name, model.Name)
			assert.Positive(t, model.Budget(0), name)
			assert.NotEqual(t, modelname.Unknown, modelname.Parse(name).Family, name)
			if p := model.Prices; p != (contextmgr.Prices{}) {
				assert.True(t, 0 < p.CacheRead && p.CacheRead <= p.Input && p.Input <= p.CacheWrite && p.Input < p.Output, name)
			}
		}
	}
}

func TestCacheTermsAndSurchargesAreTheModels(t *testing.T) {
	for name, want := range map[string]Model{
		"claude-opus-5-6":   {CacheLife: 5 * time.Minute, LongCacheWrite: 8},
		"claude-haiku-5-5":  {CacheLife: 5 * time.Minute, LongCacheWrite: 0.2, Surcharge: Surcharge{100_000, 5, 5}},
		"gpt-6.2-astra":     {CacheLife: 30 * time.Minute, LongCacheWrite: 20, Surcharge: Surcharge{272_000, 2, 1.5}},
		"gpt-5.2":           {CacheLife: 24 * time.Hour},
		"gemini-pro-latest": {Surcharge: Surcharge{200_000, 2, 1.5}},
		"gpt-4o":            {},
	} {
		model, known := Lookup(name)
		assert.True(t, known, name)
		assert.Equal(t, want, Model{CacheLife: model.CacheLife, LongCacheWrite: model.LongCacheWrite, Surcharge: model.Surcharge}, name)
	}
}

func TestFlashCostsDoubleFrom2027(t *testing.T) {
	for year, want := range map[int]float64{2026: 0.75, 2027: 1.5} {
		model, _ := builtIn(modelname.Parse("gemini-3.8-flash"), time.Date(year, time.June, 1, 0, 0, 0, 0, time.UTC))
		assert.Equal(t, want, model.Prices.Input)
	}
}
