package contextmgr_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/tokenizer"
)

func defaultCount(t *testing.T, cfg cm.Config, messages ...cm.Message) int {
	cfg.Budget = 1_000_000
	conv, err := cm.New(cfg)
	require.NoError(t, err)
	_, err = conv.Add(messages...)
	require.NoError(t, err)
	return conv.Peek().Tokens
}

func TestDefaultEstimateOfKoreanErrsHigh(t *testing.T) {
	text := string([]rune(strings.Repeat("내일 아침에 회의가 있으니 자료를 미리 준비해 주세요. ", 40))[:1000])
	assert.GreaterOrEqual(t, defaultCount(t, cm.Config{}, cm.User(text)), tokenizer.O200K().Count(text))
	assert.GreaterOrEqual(t, defaultCount(t, cm.Config{}, cm.User(text)), tokenizer.CL100K().Count(text))
}

func TestSchemasAndArgumentsAreCounted(t *testing.T) {
	count := func(toolTokens int, arguments string) int {
		cfg := cm.Config{ToolTokens: toolTokens, Tokenizer: cm.TokenizerFunc(quarters.Count)}
		return defaultCount(t, cfg, cm.User("Go."), cm.Assistant("", cm.ToolCall("c", "f", `{"a":"`+arguments+`"}`)))
	}
	assert.Equal(t, 300, count(300, "")-count(0, ""))
	assert.Equal(t, 300, count(0, wordy("", 300))-count(0, ""))
}

func TestImageCostsTheSameHoweverItIsEncoded(t *testing.T) {
	count := func(bytes int) int {
		image := cm.Part{Kind: cm.PartMedia, Media: &cm.Media{Type: "image/png", Width: 512, Height: 512}}
		return defaultCount(t, cm.Config{}, cm.Message{Role: cm.RoleUser, Parts: []cm.Part{image}, Native: strings.Repeat("A", bytes)})
	}
	assert.Equal(t, count(10_000), count(400_000))
	assert.Greater(t, count(10_000), 85)
}

func TestOddTextIsCountedAndClipped(t *testing.T) {
	for _, text := range []string{"a <|endoftext|> b", "\xff\xfe", strings.Repeat("a", 1e6), strings.Repeat(" ", 1e6), strings.Repeat("\x80", 1e4)} {
		history := []cm.Message{cm.User("Go."), calling("a"), cm.ToolResult("a", text)}
		assert.Greater(t, defaultCount(t, cm.Config{}, history...), defaultCount(t, cm.Config{}, history[:2]...))
		view, err := newScene(t, cm.Config{Budget: 500}, history...).Fit(t.Context())
		require.NoError(t, err)
		assert.LessOrEqual(t, quarters.request(0, view.Messages), 500)
	}
}

func TestSavingsAreNetOfSummaries(t *testing.T) {
	usage := func(summaryTokens int) (cm.Usage, int) {
		calls := 0
		r := startToolRun(t, cm.Config{Budget: 2000, NoMasking: true, Prices: cm.Prices{Input: 2, Output: 10},
			Compressor: cm.CompressorFunc(func(context.Context, cm.Span) (cm.Summary, error) {
				calls++
				return cm.Summary{Text: "Work was done.", InputTokens: summaryTokens, OutputTokens: summaryTokens}, nil
			})})
		r.fill(30)
		return r.Usage(), calls
	}
	free, calls := usage(0)
	paid, _ := usage(100)
	require.Positive(t, calls)
	want := 0
	for _, turn := range free.Turns[:len(free.Turns)-1] { // The last has had no reply.
		want += turn.Unmanaged - turn.Sent
	}
	assert.Equal(t, want, free.TokensSaved)
	assert.InDelta(t, float64(want)*2/1e6, free.MoneySaved, 1e-9)
	assert.Equal(t, want-200*calls, paid.TokensSaved)
	assert.InDelta(t, free.MoneySaved-float64(calls)*1200/1e6, paid.MoneySaved, 1e-9)
}

func TestSavingsGoByWhatWasBilled(t *testing.T) {
	prices := cm.Prices{Input: 10, CacheRead: 1}
	run := func(after func(c *cm.Conversation, view cm.View)) cm.Usage {
		c, err := cm.New(cm.Config{Budget: 1500, Prices: prices})
		require.NoError(t, err)
		for range 30 {
			_, err = c.Add(cm.User(wordy("question", 100)))
			require.NoError(t, err)
			view, err := c.Fit(t.Context())
			require.NoError(t, err)
			after(c, view)
			saved, err := c.Save()
			require.NoError(t, err)
			c, err = cm.Load(cm.Config{Budget: 1500, Prices: prices}, saved)
			require.NoError(t, err)
		}
		return c.Usage()
	}
	reply := func(c *cm.Conversation, _ cm.View) {
		_, err := c.AddReply(cm.Assistant(wordy("answer", 100)))
		require.NoError(t, err)
	}
	failed, assumed := run(func(*cm.Conversation, cm.View) {}), run(reply)
	uncached := run(func(c *cm.Conversation, view cm.View) {
		reply(c, view)
		c.Billed(view, view.Tokens, -5, 0)
		c.Billed(view, view.Tokens, 0, 0) // It counts once.
	})
	assert.Zero(t, failed.TokensSaved)
	require.Positive(t, uncached.TokensSaved)
	for _, u := range []cm.Usage{assumed, uncached} {
		want := 0
		for _, turn := range u.Turns {
			want += turn.Unmanaged - turn.Sent
		}
		assert.Equal(t, want, u.TokensSaved)
	}
	assert.InDelta(t, float64(uncached.TokensSaved)*prices.Input/1e6, uncached.MoneySaved, 1e-9)
	assert.Less(t, assumed.MoneySaved, uncached.MoneySaved/4)
}
