package modelname_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider/modelname"
)

func TestParse(t *testing.T) {
	const gpt, claude, gemini = modelname.GPT, modelname.Claude, modelname.Gemini
	for _, want := range []struct {
		name, base string
		family     modelname.Family
		version    int
	}{
		{" OpenAI/GPT-4o-2024-08-06 ", "gpt-4o", gpt, 400},
		{"ft:gpt-4.1-mini-2025-04-14:acme:support:9xY", "gpt-4.1-mini", gpt, 401},
		{"gpt-4-0613", "gpt-4", gpt, 400},
		{"gpt-4-32k", "gpt-4-32k", gpt, 400},
		{"gpt-4-1106-preview", "gpt-4-1106", gpt, 400},
		{"gpt-35-turbo", "gpt-3.5-turbo", gpt, 305},
		{"gpt-5.2-chat-latest", "gpt-5.2-chat", gpt, 502},
		{"openai.gpt-oss-20b-1:0", "gpt-oss-20b-1", gpt, 0},
		{"o4-mini-2025-04-16", "o4-mini", gpt, 0},
		{"us.anthropic.claude-opus-4-5-20251101-v1:0", "claude-opus-4-5", claude, 405},
		{"arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6", claude, 406},
		{"claude-haiku-4-5@20251001", "claude-haiku-4-5", claude, 405},
		{"anthropic/claude-sonnet-4.6:thinking", "claude-sonnet-4-6", claude, 406},
		{"claude-sonnet-4-20250514", "claude-sonnet-4", claude, 400},
		{"claude-3-5-haiku-latest", "claude-3-5-haiku", claude, 305},
		{"claude-opus-5[1m]", "claude-opus-5", claude, 500},
		{"models/gemini-2.5-flash-lite-preview-09-2025", "gemini-2.5-flash-lite", gemini, 205},
		{"gemini-2.0-flash-001", "gemini-2.0-flash", gemini, 200},
		{"gemini-2.5-flash-preview-tts", "gemini-2.5-flash-preview-tts", gemini, 205},
		{"gemini-flash-latest", "gemini-flash", gemini, 0},
		{"olmo-2:13b", "olmo-2", modelname.Unknown, 0},
		{"", "", modelname.Unknown, 0},
		{strings.Repeat("gpt-4o", 100), "", modelname.Unknown, 0},
	} {
		got := modelname.Parse(want.name)
		assert.Equal(t, want.base, got.Base, want.name)
		assert.Equal(t, want.family, got.Family, want.name)
		assert.Equal(t, want.version, got.Version, want.name)
	}
}

func TestReasons(t *testing.T) {
	for name, want := range map[string]bool{
		"ft:o4-mini-2025-04-16:acme::9xY": true, "O3": true, "openai/gpt-5.2": true, "models/gemini-2.5-pro": true, "us.anthropic.claude-opus-5-v1:0": true,
		"gpt-4.1": false, "gpt-35-turbo": false, "gemini-2.0-flash": false, "claude-3-5-haiku": false, "claude-opus-4-8": false, "olmo-7": false,
	} {
		assert.Equal(t, want, modelname.Parse(name).Reasons(), name)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("us.anthropic.claude-opus-4-5-20251101-v1:0")
	f.Add("ft:gpt-4o:a\nb")
	f.Fuzz(func(t *testing.T, name string) {
		n := modelname.Parse(name)
		require.True(t, strings.HasPrefix(n.Snapshot, n.Base))
		require.GreaterOrEqual(t, n.Version, 0)
	})
}
