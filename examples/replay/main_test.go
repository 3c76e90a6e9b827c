package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/accuracy"
)

func runReplay(t *testing.T, stdin string, args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return out.String(), errs.String(), status
}

// dialogue returns a generated conversation's body, less its last few messages.
func dialogue(t *testing.T, n, less int) string {
	transcripts, err := accuracy.Works()[1].Generated(n + 1)
	require.NoError(t, err)
	request := transcripts[n].Request
	body, err := request.Encode(request.Messages[:len(request.Messages)-less])
	require.NoError(t, err)
	return string(body) + "\n"
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func TestTableJSONAndChartAgree(t *testing.T) {
	dir := t.TempDir()
	results, svg := filepath.Join(dir, "r.json"), filepath.Join(dir, "r.svg")
	stdout, stderr, status := runReplay(t, dialogue(t, 0, 0)+dialogue(t, 1, 0), "-", "-ablate", "-json", results, "-svg", svg)
	require.Zero(t, status, stderr)
	assert.Contains(t, stderr, "[2/2] - #2:")

	var r report
	saved, err := os.ReadFile(results)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(saved, &r))
	require.Len(t, r.Strategies, 9)
	assert.Equal(t, r.table(), stdout)
	assert.Greater(t, r.Strategies[0].Kept, r.Strategies[1].Kept, "the record keeps more")
	drawn, err := os.ReadFile(svg)
	require.NoError(t, err)
	for _, s := range r.Strategies {
		assert.Contains(t, string(drawn), ">"+s.Name+"<")
	}
}

func TestTheFormOfTheInputChangesNothing(t *testing.T) {
	first, second := dialogue(t, 0, 0), dialogue(t, 1, 0)
	want, _, _ := runReplay(t, first+second, "-json", "-", "-")
	require.Contains(t, want, `"conversations": 2`)
	for name, input := range map[string]string{
		"gzip":                 gzipped(t, "\uFEFF"+first+second),
		"an array":             "[" + first + "," + second + "]",
		"a log of every stage": dialogue(t, 0, 6) + dialogue(t, 1, 2) + first + second,
	} {
		got, stderr, _ := runReplay(t, input, "-json", "-", "-")
		assert.Equal(t, want, got, "%s: %s", name, stderr)
	}
	dir := t.TempDir()
	for name, text := range map[string]string{"a.json": first, "b.JSONL.gz": gzipped(t, second), "notes.txt": "no"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	got, _, _ := runReplay(t, "", "-json", "-", dir)
	assert.Equal(t, want, got)
}

func TestReplaysOllamaAndConverse(t *testing.T) {
	chat, err := wire.ParseRequest(wire.OpenAIChat, []byte(dialogue(t, 0, 0)))
	require.NoError(t, err)
	for i := range chat.Messages {
		chat.Messages[i].Native = ""
	}
	for api, empty := range map[wire.API]string{wire.Ollama: `{"model":"m","options":{}}`, wire.BedrockConverse: `{"messages":[]}`} {
		template, err := wire.ParseRequest(api, []byte(empty))
		require.NoError(t, err)
		body, err := template.Encode(chat.Messages)
		require.NoError(t, err)
		stdout, stderr, status := runReplay(t, string(body), "-json", "-", "-")
		require.Zero(t, status, stderr)
		var r report
		require.NoError(t, json.Unmarshal([]byte(stdout), &r))
		assert.Greater(t, r.Strategies[0].Kept, r.Strategies[len(r.Strategies)-1].Kept, api)
	}
}

func TestTheDemoSaysThatItIsGenerated(t *testing.T) {
	stdout, stderr, status := runReplay(t, "", "-demo", "-requests", "5", "-budget", "90000")
	require.Zero(t, status)
	assert.Contains(t, stderr, "generated")
	assert.Contains(t, stdout, "requests: 15, over budget: 0")
	assert.Contains(t, stdout, "try a lower -budget")
}

func TestPassagesAndPlansAreReported(t *testing.T) {
	stdout, stderr, status := runReplay(t, "", "-demo", "-requests", "30", "-budget", "3000", "-json", "-")
	require.Zero(t, status, stderr)
	var r report
	require.NoError(t, json.Unmarshal([]byte(stdout), &r))
	fifo := r.Strategies[1]
	assert.True(t, 0 < fifo.PassagesKept && fifo.PassagesKept < r.Passages, stdout)
	assert.True(t, 0 < fifo.PlansKept && fifo.PlansKept < r.Plans, stdout)
	assert.Regexp(t, `fifo +\S+ +\S+ +`+share(fifo.PassagesKept, r.Passages)+` +`+share(fifo.PlansKept, r.Plans)+` +\S+ +0\.0%`, r.table())
}

func TestAnswersAndFetchesAreReported(t *testing.T) {
	long := func(word string) string { return strings.Repeat(word+" ", 100) }
	body := `{"model":"m","messages":[{"role":"user","content":"Review it."},
		{"role":"assistant","content":"` + long("finding") + `"},{"role":"user","content":"Fix 2 in src/ferry.go."},
		{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"ls","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"1","content":"` + long("file") + long("name") + `"},
		{"role":"assistant","tool_calls":[{"id":"2","type":"function","function":{"name":"read","arguments":"{\"path\":\"src/ferry.go\"}"}}]}]}`
	stdout, stderr, status := runReplay(t, body, "-budget", "200", "-json", "-", "-")
	require.Zero(t, status, stderr)
	var r report
	require.NoError(t, json.Unmarshal([]byte(stdout), &r))
	fifo := r.Strategies[1]
	assert.Equal(t, []int{1, 0, 1, 0}, []int{r.Answers, fifo.AnswersKept, r.Needs, fifo.Kept})
	assert.Greater(t, fifo.WithFetches, fifo.Bill)
	assert.Regexp(t, fmt.Sprintf(`fifo +%.2f +0\.0%% +- +- +0\.0%%`, fifo.WithFetches), r.table())
}

func TestABudgetThatNothingFitsIsReported(t *testing.T) {
	stdout, stderr, _ := runReplay(t, dialogue(t, 0, 0), "-budget", "10", "-")
	assert.Regexp(t, `winnow +\S+ +0\.0%`, stdout)
	assert.Contains(t, stderr, "winnow first failed in -, after 2 messages: refused")
}

func TestBadInput(t *testing.T) {
	for input, want := range map[string]string{
		"":                                "the input is empty",
		`{"messages":[]}`:                 "no messages",
		dialogue(t, 0, 0) + `{"input":`:   "line 2",
		gzipped(t, `{"input":"hi"}`)[:20]: "cannot read it to the end",
		`{"previous_response_id":"r","input":"hi"}`: "the provider holds",
	} {
		stdout, stderr, status := runReplay(t, input, "-")
		assert.Equal(t, 1, status, want)
		assert.Contains(t, stderr, want)
		assert.Empty(t, stdout)
	}
	for args, want := range map[string]int{"": 2, "-demo a": 2, "-budget -1 a": 2, "-api x a": 2, "-h": 0, "absent.json": 1} {
		_, stderr, status := runReplay(t, "", strings.Fields(args)...)
		assert.Equal(t, want, status, args)
		assert.NotEmpty(t, stderr, args)
	}
}
