package transport_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

func TestRealDefinitionsShrink(t *testing.T) {
	model, _ := tokenizer.Lookup("gpt-4o")
	for _, api := range agenttest.APIs {
		r := newDefaultRig(t, transport.Config{Budget: 16_000})
		a := r.packer(api, false, corpus.Tools(t))
		whole := model.Tokenizer.Count(toolsOf(string(a.Body())))
		r.step(a)
		sent := model.Tokenizer.Count(toolsOf(r.last()))
		t.Logf("%s: %d of %d tokens", api, sent, whole)
		assert.LessOrEqual(t, sent*100, whole*15, api)
	}
}

func TestEachRealToolLoadsByName(t *testing.T) {
	t.Parallel()
	tools := corpus.Tools(t)
	r := newDefaultRig(t, transport.Config{Budget: 16_000})
	a := r.packer(strict.OpenAIChat, false, tools)
	for _, tool := range tools {
		reply := r.step(a, calling("", recallOf(tool.Name)), calling("", strict.Call{Name: tool.Name}))
		require.True(t, defines(r.last(), tool.Name), tool.Name)
		require.Len(t, reply.Calls, 1)
		a.AddResult(reply.Calls[0], "Done.")
	}
	r.requireUntroubled()
}

// The tasks are model-labelled: a model that saw only each tool's name and first sentence
// wrote them, with queries in its own words. The search was tuned on the odd ones alone.
func TestOneRecallLoadsTheRightTool(t *testing.T) {
	t.Parallel()
	tools := corpus.Tools(t)
	file, err := os.ReadFile("testdata/tool_tasks.json")
	require.NoError(t, err)
	var tasks []struct {
		Task, Query string
		Tools       []string
	}
	require.NoError(t, json.Unmarshal(file, &tasks))
	var loaded [2]int // odd, even
	for i, task := range tasks {
		r := newDefaultRig(t, transport.Config{Budget: 16_000})
		a := r.agent(strict.OpenAIChat, false)
		a.Define(tools...)
		r.say(a, task.Task, calling("", recallOf(task.Query)))
		if slices.ContainsFunc(task.Tools, func(name string) bool { return defines(r.last(), name) }) {
			loaded[i%2]++
		}
	}
	t.Logf("of %d tasks: %d odd and %d even", len(tasks), loaded[0], loaded[1])
	assert.GreaterOrEqual(t, (loaded[0]+loaded[1])*100, len(tasks)*90)
}
