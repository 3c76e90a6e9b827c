package anthropic_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/anthropic"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func TestBinds(t *testing.T) {
	for _, model := range []string{
		"claude-opus-5-5", "claude-sonnet-5-6-20261101", "anthropic/claude-haiku-5.5", "claude-fable-5-1",
		"us.anthropic.claude-mythos-5-1-v1:0", "claude-opus-6", "claude-opus-5-10", "Claude-Opus-5-5@20260901",
		"databricks-claude-opus-5-5", "opus-5.5",
	} {
		assert.True(t, modelname.Parse(model).BindsReasoning(), model)
	}
	for _, model := range []string{
		"", "gpt-5.6", "claude-opus-5", "claude-opus-5-20260801", "claude-opus-5-1", "claude-fable-5",
		"claude-opus-4-8", "claude-3-5-sonnet-20241022", "claude-3-opus-20240229",
	} {
		assert.False(t, modelname.Parse(model).BindsReasoning(), model)
	}
}

func TestAskToDrop(t *testing.T) {
	ask := func(body string) ([]byte, bool) {
		return anthropic.API{}.AskToDrop(&provider.Request{Provider: anthropic.API{}, Root: rawjson.Of(body)}, []byte(body), http.Header{})
	}
	const drop = `"prefix_mismatch_behavior":"drop_block"`
	for body, want := range map[string]string{
		`{"n":1.0}`: `{"n":1.0,"thinking":{"type":"adaptive","block_binding":{` + drop + `}}}`,
		`{"thinking":{"type":"enabled","budget_tokens":2000}}`:     `{"thinking":{"type":"enabled","budget_tokens":2000,"block_binding":{` + drop + `}}}`,
		`{"thinking":{"type":"adaptive","block_binding":{"a":1}}}`: `{"thinking":{"type":"adaptive","block_binding":{"a":1,` + drop + `}}}`,
		`{"a":null,"thinking":null}`:                               `{"a":null,"thinking":{"type":"adaptive","block_binding":{` + drop + `}}}`,
	} {
		got, ok := ask(body)
		assert.True(t, ok)
		assert.Equal(t, want, string(got))
	}
	_, ok := ask(`{"thinking":{"type":"disabled"}}`)
	assert.False(t, ok)
}
