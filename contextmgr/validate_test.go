package contextmgr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/prune"
	"github.com/winnow/winnow/summarize"
)

func TestAMistakenConfigFailsAtOnce(t *testing.T) {
	client := summarize.ClientFunc(scriptedSummary)
	for want, cfg := range map[string]cm.Config{
		"OldestHalf has no Client":          {Compressor: &summarize.OldestHalf{}},
		"WorkingNotes has no Client":        {Compressor: &summarize.WorkingNotes{Client: summarize.ClientFunc(nil)}},
		"has no Client":                     {Compressor: &summarize.OldestHalf{Client: (*wire.Client)(nil)}},
		"Client.URL":                        {Compressor: &summarize.OldestHalf{Client: &wire.Client{API: wire.Anthropic}}},
		"cannot be negative":                {Compressor: &summarize.WorkingNotes{Client: client, MaxTokens: -1}},
		"window of 300 tokens is too small": {Compressor: &summarize.OldestHalf{Client: client, Window: 300}},
		"Compressor is a nil":               {Compressor: (*summarize.OldestHalf)(nil)},
		"Pruner is a nil":                   {Pruner: (*prune.Suggested)(nil)},
		"Tokenizer is a nil":                {Tokenizer: cm.TokenizerFunc(nil)},
		"Trigger <= 1":                      {Trigger: 7},
		"leave nothing of a Budget":         {ReplyTokens: 800, ToolTokens: 200},
		"a price":                           {Prices: cm.Prices{Input: -3}},
	} {
		cfg.Budget = 1000
		_, err := cm.New(cfg)
		assert.ErrorContains(t, err, want)
		_, err = cm.Load(cfg, nil)
		assert.ErrorContains(t, err, want)
		assert.NotErrorIs(t, err, cm.ErrDamaged)

		channels, err := cm.NewChannels(cm.ChannelsConfig{Config: func(string) cm.Config { return cfg }})
		require.NoError(t, err)
		assert.ErrorContains(t, channels.Update(t.Context(), "a", func(*cm.Conversation) error { return nil }), want)
	}
}

func TestOtherNilPartsAreErrors(t *testing.T) {
	_, err := cm.NewChannels(cm.ChannelsConfig{Config: func(string) cm.Config { return cm.Config{} }, Store: (*store.Files)(nil)})
	assert.ErrorContains(t, err, "Store is a nil *store.Files")

	conv, err := cm.New(cm.Config{Budget: 1000})
	require.NoError(t, err)
	_, err = conv.FitHistory(t.Context(), cm.History{Tokenizer: cm.TokenizerFunc(nil)})
	assert.ErrorContains(t, err, "Tokenizer is a nil")
}

func TestLoadSaysWhichKindOfFault(t *testing.T) {
	for saved, want := range map[string]error{
		``: cm.ErrDamaged, `{}`: cm.ErrDamaged, `{"winnow":1,"chan`: cm.ErrDamaged, `{"winnow":1}`: cm.ErrDamaged,
		`{"winnow":999}`: cm.ErrNewerFormat, `{"winnow":999,"changes":7}`: cm.ErrNewerFormat,
	} {
		_, err := cm.Load(cm.Config{Budget: 1000}, []byte(saved))
		assert.ErrorIs(t, err, want, saved)
		assert.NotErrorIs(t, err, map[error]error{cm.ErrDamaged: cm.ErrNewerFormat, cm.ErrNewerFormat: cm.ErrDamaged}[want], saved)
	}
}
