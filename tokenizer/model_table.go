package tokenizer

import (
	"slices"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/modelname"
)

// The table is from published price lists and models.dev (MIT), with no allowance for a region or a
// tier of service. To refresh it, compare each row with the limit and cost entries under
// providers/openai, anthropic and google in that repository; where they differ, the provider's own
// list decides. Add each new model and alias by its whole name, as unpriced if no price is
// published. Then change the date in this package and in docs/reference.md.

type limits struct{ window, input, output int }

// terms are how long the cache lives, what a write for longer costs as a multiple of the
// input price, and the surcharge.
type terms struct {
	cacheLife time.Duration
	longWrite float64
	surcharge Surcharge
}

type tableRow struct {
	names []string
	limits
	terms
	prices contextmgr.Prices
}

func row(l limits, t terms, p contextmgr.Prices, names ...string) tableRow {
	return tableRow{names, l, t, p}
}

// usd takes the input and output prices, and what reading and writing the cache
// cost as multiples of the input price.
func usd(input, output, read, write float64) contextmgr.Prices {
	return contextmgr.Prices{Input: input, Output: output, CacheRead: input * read, CacheWrite: input * write}
}

// modelTable is as of December 2026, from the providers' price lists and
// models.dev (MIT). Names match whole, since a sibling's limits may differ tenfold.
// It is a function so that a program that never calls it does not link it.
func modelTable(now time.Time) []tableRow {
	var (
		gptLarge    = limits{1_050_000, 922_000, 128_000}
		gpt5        = limits{400_000, 272_000, 128_000}
		gpt41       = limits{1_047_576, 0, 32_768}
		gpt4o       = limits{128_000, 0, 16_384}
		oSeries     = limits{200_000, 0, 100_000}
		claudeLarge = limits{1_000_000, 0, 128_000}
		claude45    = limits{200_000, 0, 64_000}
		gemini      = limits{0, 1_048_576, 65_536}
		gemini4     = limits{1_048_576, 0, 65_536}
		unpriced    contextmgr.Prices

		plain     terms
		gptLong   = Surcharge{272_000, 2, 1.5}
		gpt56     = terms{30 * time.Minute, 2.5, gptLong}
		gpt54     = terms{cacheLife: 24 * time.Hour, surcharge: gptLong}
		retained  = terms{cacheLife: 24 * time.Hour} // at most
		claude    = terms{cacheLife: 5 * time.Minute, longWrite: 2}
		haiku55   = terms{5 * time.Minute, 2, Surcharge{100_000, 5, 5}}
		geminiPro = terms{surcharge: Surcharge{200_000, 2, 1.5}}
	)
	flash := usd(1.5, 7.5, 0.1, 1)
	if now.Year() < 2027 {
		flash = usd(0.75, 3.75, 0.1, 1)
	}
	return []tableRow{
		row(gptLarge, gpt56, unpriced, "gpt-6.3-astra"),
		row(gptLarge, gpt56, usd(2, 10, 0.05, 1.25), "gpt-6.2-sol", "gpt-6.1-sol"),
		row(gptLarge, gpt56, usd(8, 40, 0.05, 1.25), "gpt-6.2-astra"),
		row(gptLarge, gpt56, usd(2, 10, 0.1, 1.25), "gpt-6-sol"),
		row(gptLarge, gpt54, usd(30, 180, 1, 1), "gpt-5.5-pro", "gpt-5.4-pro"),
		row(gptLarge, gpt56, usd(1, 5, 0.05, 1.25), "gpt-6.1-terra"),
		row(gptLarge, gpt56, usd(10, 50, 0.1, 1.25), "gpt-6-astra"),
		row(gptLarge, gpt56, usd(0.1, 0.5, 0.1, 1.25), "gpt-6-luna"),
		row(gptLarge, gpt56, usd(4, 20, 0.1, 1.25), "gpt-5.6", "gpt-5.6-sol"),
		row(gptLarge, gpt56, usd(2, 12, 0.1, 1.25), "gpt-5.6-terra"),
		row(gptLarge, gpt56, usd(0.2, 1.2, 0.1, 1.25), "gpt-5.6-luna"),
		row(gptLarge, gpt54, usd(5, 30, 0.1, 1), "gpt-5.5"),
		row(gptLarge, gpt54, usd(2.5, 15, 0.1, 1), "gpt-5.4"),
		row(gpt5, plain, usd(0.75, 4.5, 0.1, 1), "gpt-5.4-mini"),
		row(gpt5, plain, usd(0.2, 1.25, 0.1, 1), "gpt-5.4-nano"),
		row(gpt5, retained, usd(1.75, 14, 0.1, 1), "gpt-5.2", "gpt-5.2-codex", "gpt-5.3-codex"),
		row(gpt5, retained, usd(1.25, 10, 0.1, 1), "gpt-5", "gpt-5-codex", "gpt-5.1", "gpt-5.1-codex", "gpt-5.1-codex-max"),
		row(gpt5, retained, usd(0.25, 2, 0.1, 1), "gpt-5.1-codex-mini"),
		row(gpt5, plain, usd(0.25, 2, 0.1, 1), "gpt-5-mini"),
		row(gpt5, plain, usd(0.05, 0.4, 0.1, 1), "gpt-5-nano"),
		row(gpt5, plain, usd(21, 168, 1, 1), "gpt-5.2-pro"),
		row(limits{400_000, 272_000, 272_000}, plain, usd(15, 120, 1, 1), "gpt-5-pro"),
		row(gpt5, plain, unpriced, "gpt-5.3"),
		row(gpt4o, plain, unpriced, "gpt-5.1-chat", "gpt-5.2-chat", "gpt-5.3-chat"),
		row(gpt41, retained, usd(2, 8, 0.25, 1), "gpt-4.1"),
		row(gpt41, plain, usd(0.4, 1.6, 0.25, 1), "gpt-4.1-mini"),
		row(gpt41, plain, usd(0.1, 0.4, 0.25, 1), "gpt-4.1-nano"),
		row(gpt4o, plain, usd(2.5, 10, 0.5, 1), "gpt-4o"),
		row(gpt4o, plain, usd(0.15, 0.6, 0.5, 1), "gpt-4o-mini"),
		row(limits{128_000, 0, 4096}, plain, usd(5, 15, 1, 1), "gpt-4o-2024-05-13"),
		row(limits{128_000, 0, 4096}, plain, usd(10, 30, 1, 1), "gpt-4-turbo"),
		row(limits{8192, 0, 8192}, plain, usd(30, 60, 1, 1), "gpt-4"),
		row(limits{16_385, 0, 4096}, plain, usd(0.5, 1.5, 1, 1), "gpt-3.5-turbo"),
		row(oSeries, plain, usd(2, 8, 0.25, 1), "o3"),
		row(oSeries, plain, usd(1.1, 4.4, 0.25, 1), "o4-mini"),
		row(oSeries, plain, usd(1.1, 4.4, 0.5, 1), "o3-mini"),
		row(oSeries, plain, usd(20, 80, 1, 1), "o3-pro"),

		row(claudeLarge, claude, usd(8, 40, 0.025, 1.25), "claude-fable-5-2", "claude-mythos-5-2"),
		row(claudeLarge, claude, usd(10, 50, 0.025, 1.25), "claude-fable-5-1", "claude-mythos-5-1"),
		row(claudeLarge, claude, usd(10, 50, 0.1, 1.25), "claude-fable-5", "claude-mythos-5"),
		row(claudeLarge, claude, usd(4, 20, 0.05, 1.25), "claude-opus-5-6", "claude-opus-5-5"),
		row(claudeLarge, claude, unpriced, "claude-sonnet-5-6", "claude-haiku-5-6"),
		row(claudeLarge, claude, usd(2, 10, 0.05, 1.25), "claude-sonnet-5-5"),
		row(claudeLarge, haiku55, usd(0.1, 0.5, 0.1, 1.25), "claude-haiku-5-5"),
		row(claudeLarge, claude, usd(5, 25, 0.1, 1.25), "claude-opus-5", "claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6"),
		row(claudeLarge, claude, usd(2, 10, 0.1, 1.25), "claude-sonnet-5"),
		row(limits{1_000_000, 0, 64_000}, claude, usd(3, 15, 0.1, 1.25), "claude-sonnet-4-6"),
		row(claude45, claude, usd(5, 25, 0.1, 1.25), "claude-opus-4-5"),
		row(claude45, claude, usd(3, 15, 0.1, 1.25), "claude-sonnet-4-5", "claude-sonnet-4", "claude-sonnet-4-0"),
		row(claude45, claude, usd(1, 5, 0.1, 1.25), "claude-haiku-4-5"),

		row(gemini4, plain, usd(4, 20, 0.05, 1), "gemini-4-argon", "gemini-4-carbon"),
		row(gemini4, plain, usd(3, 15, 0.05, 1), "gemini-4-neon"),
		row(gemini4, plain, usd(1.5, 7.5, 0.05, 1), "gemini-4-hydrogen"),
		row(gemini, plain, flash, "gemini-3.8-flash", "gemini-3.7-flash", "gemini-3.6-flash", "gemini-flash-latest"),
		row(gemini, plain, usd(0.3, 2.5, 0.1, 1), "gemini-3.5-flash-lite", "gemini-flash-lite-latest"),
		row(gemini, plain, usd(1.5, 9, 0.1, 1), "gemini-3.5-flash"),
		row(gemini, geminiPro, usd(2, 12, 0.1, 1), "gemini-3.1-pro", "gemini-3.1-pro-preview-customtools", "gemini-3-pro", "gemini-pro-latest"),
		row(gemini, plain, usd(0.25, 1.5, 0.1, 1), "gemini-3.1-flash-lite"),
		row(gemini, plain, usd(0.5, 3, 0.1, 1), "gemini-3-flash"),
		row(gemini, geminiPro, usd(1.25, 10, 0.1, 1), "gemini-2.5-pro"),
		row(gemini, plain, usd(0.3, 2.5, 0.1, 1), "gemini-2.5-flash"),
		row(gemini, plain, usd(0.1, 0.4, 0.1, 1), "gemini-2.5-flash-lite"),
	}
}

func builtIn(n modelname.Name, now time.Time) (Model, bool) {
	table := modelTable(now)
	for _, name := range []string{n.Snapshot, n.Base} {
		for _, r := range table {
			if slices.Contains(r.names, name) {
				return Model{
					Name: name, Window: r.window, InputLimit: r.input, MaxOutput: r.output, Prices: r.prices,
					CacheLife: r.cacheLife, LongCacheWrite: r.longWrite * r.prices.Input, Surcharge: r.surcharge,
				}, true
			}
		}
	}
	return Model{}, false
}
