package prune_test

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/prune"
)

// visible has a summary, with no ID, in place of messages 4 and 5.
var visible = []contextmgr.Message{{ID: 1}, {ID: 2}, {ID: 3}, {}, {ID: 6}, {ID: 7}, {ID: 8}}

func inBlock(inside string) string {
	return "Done.\n<prune_suggestions>" + inside + "</prune_suggestions>"
}

func suggestedIDs(p contextmgr.Proposal) []contextmgr.ID {
	var ids []contextmgr.ID
	for _, s := range p.Suggestions {
		ids = append(ids, s.Message)
	}
	return ids
}

func TestSuggestionsAsModelsWriteThem(t *testing.T) {
	for inside, reason := range map[string]string{
		`<suggestion id="msg:002" confidence="0.9" tokens="99999" reason="used" />`: "used",
		`<suggestion reason='used' confidence='90%' id='2'/>`:                       "used",
		`<Suggestion ID = "2" Confidence=90 Reason=used></Suggestion>`:              "used",
		`<suggestion id=“2” confidence=“0,9” reason=“used” />`:                      "used",
		`<suggestion id="2", confidence=".9", reason="used">`:                       "used",
		"<suggestion\n\tid=2\n\tconfidence=0.9/>":                                   "",
		`<suggestion id="2" confidence="0.9" reason="a & b < c > d &amp; e" />`:     "a & b < c > d & e",
		`<suggestion id='2' reason='the user's name' confidence='0.9' />`:           "the user's name",
		`<suggestion id="2" reason="said "yes" twice" confidence="0.9" />`:          `said "yes" twice`,
		`<suggestion id="2" confidence="0.9" reason="</prune_suggestions>" />`:      "</prune_suggestions>",
		`<suggestion id="2" confidence="0.9" reason="<suggestion id='3'/>" />`:      "<suggestion id='3'/>",
		`<!-- <suggestion id="3"/> --><suggestion id="2" confidence="0.9"/>`:        "",
	} {
		want := contextmgr.Proposal{Suggestions: []contextmgr.Suggestion{{Message: 2, Confidence: 0.9, Reason: reason}}}
		assert.Equal(t, want, pruner.Propose(inBlock(inside), visible), inside)
		assert.Equal(t, want, pruner.Propose("```xml\n"+inBlock(inside)+"\n```", visible), inside)
	}
}

func TestIDsAndRanges(t *testing.T) {
	for id, want := range map[string][]contextmgr.ID{
		"[msg:003]": {3}, "msg_3": {3}, "#3": {3}, "99": {99}, "4": {4},
		"2, 3 and 7": {2, 3, 7}, "2 2": {2}, "2-3,7": {2, 3, 7},
		"msg:002-msg:006": {2, 3, 6}, "msg:002-006": {2, 3, 6}, "2..6": {2, 3, 6}, "2 to 6": {2, 3, 6}, "2–6": {2, 3, 6},
		"7-9": {7, 8},
		"6-2": {0}, "4-5": {0}, "2-999999999": {0}, "2-99999999999999999999": {0}, "99999999999999999999-3": {0},
		"": {0}, "all": {0}, "msg:NNN": {0}, "-3": {0}, "2.5": {0}, "call_3": {0}, "2-8 except 7": {0},
	} {
		reply := inBlock(fmt.Sprintf(`<suggestion id="%s" confidence="1" />`, id))
		assert.Equal(t, want, suggestedIDs(pruner.Propose(reply, visible)), id)
	}
}

func TestUnreadableConfidenceIsNone(t *testing.T) {
	for _, confidence := range []string{"", "high", "NaN", "Inf", "-1", "101", "1e999"} {
		got := pruner.Propose(inBlock(`<suggestion id="2" confidence="`+confidence+`"/>`), visible)
		assert.Equal(t, []contextmgr.Suggestion{{Message: 2}}, got.Suggestions, confidence)
	}
}

func TestMessageNamedTwiceGetsTheLowerConfidence(t *testing.T) {
	reply := inBlock(`<suggestion id="2-3" confidence="0.9"/>`) + inBlock(`<suggestion id="3" confidence="0.2"/>`)
	want := []contextmgr.Suggestion{{Message: 2, Confidence: 0.9}, {Message: 3, Confidence: 0.2}}
	assert.Equal(t, want, pruner.Propose(reply, visible).Suggestions)
}

func TestSummaries(t *testing.T) {
	for summary, want := range map[string]string{
		"<context_summary>\n a < b & c &lt; d\n</context_summary>":     "a < b & c < d",
		"<context_summary><![CDATA[a &amp; b]]></context_summary>":     "a &amp; b",
		"<context_summary>never closed\n":                              "never closed",
		"<context_summary>one\n\ntwo</context_summary>":                "one\n\ntwo",
		`<context_summary>saw <suggestion id="3"/>.</context_summary>`: `saw <suggestion id="3"/>.`,
	} {
		got := pruner.Propose(inBlock(summary+`<suggestion id="2"/>`), visible)
		assert.Equal(t, want, got.Summary)
		assert.Equal(t, []contextmgr.ID{2}, suggestedIDs(got), summary)
	}
}

func TestCutOffBlockPrunesNothing(t *testing.T) {
	for i := range len(directive) {
		assert.Zero(t, pruner.Propose("Done.\n"+directive[:i], visible), "cut at %d", i)
	}
}

func TestOnlyTheRealBlockActs(t *testing.T) {
	mention := "Like `<prune_suggestions><suggestion id=\"7\" confidence=\"1\"/></prune_suggestions>`, say.\n"
	assert.Equal(t, []contextmgr.ID{2}, suggestedIDs(pruner.Propose(mention+directive, visible)))
}

func TestOnlyTheFirst2000ReferencesAreRead(t *testing.T) {
	var inside strings.Builder
	for id := range 5000 {
		fmt.Fprintf(&inside, `<suggestion id="%d"/>`, id+1)
	}
	assert.Len(t, pruner.Propose(inBlock(inside.String()), visible).Suggestions, 2000)
}

func TestInstructions(t *testing.T) {
	text := pruner.Instructions(32000, 100)
	assert.Contains(t, text, "32000 tokens")
	assert.LessOrEqual(t, len(text), 700)
	assert.Equal(t, text, pruner.Instructions(32000, 200))
	assert.Equal(t, []contextmgr.ID{0}, suggestedIDs(pruner.Propose(text, visible)), "a copy of the example must name no message")

	custom := &prune.Suggested{Prompt: "Stay under {budget}."}
	assert.Equal(t, "Stay under 500.", custom.Instructions(500, 20))
}

// The blocks were written by a model. encoding/xml is the reference for those
// that it can read.
func TestRecordedBlocks(t *testing.T) {
	type row struct{ ID, Reply string }
	rows, compared := corpus.Rows[row](t, "corpus/suggestions.jsonl"), 0
	for _, r := range rows {
		got := pruner.Propose(r.Reply, nil)
		require.Len(t, got.Suggestions, strings.Count(r.Reply, "<suggestion "), r.ID)
		require.NotEmpty(t, got.Summary, r.ID)
		require.Equal(t, "Done.", pruner.Strip("Done.\n\n"+r.Reply), r.ID)
		checkAgreement(t, r.Reply, 1)

		var want struct {
			Summary     string `xml:"context_summary"`
			Suggestions []struct {
				ID         string  `xml:"id,attr"`
				Confidence float64 `xml:"confidence,attr"`
				Reason     string  `xml:"reason,attr"`
			} `xml:"suggestion"`
		}
		if xml.Unmarshal([]byte(r.Reply), &want) != nil {
			continue
		}
		compared++
		assert.Equal(t, strings.TrimSpace(want.Summary), got.Summary, r.ID)
		for i, s := range want.Suggestions {
			assert.Equal(t, s.ID, got.Suggestions[i].Message.String(), r.ID)
			assert.Equal(t, s.Confidence, got.Suggestions[i].Confidence, r.ID)
			assert.Equal(t, s.Reason, got.Suggestions[i].Reason, r.ID)
		}
	}
	require.Positive(t, compared)
	t.Logf("read %d blocks, of which encoding/xml reads %d", len(rows), compared)
}

func FuzzPropose(f *testing.F) {
	f.Add(`<context_summary>a</context_summary><suggestion id="2-7, 9" confidence="90%" reason='b'/>`)
	f.Add(`<!-- a --><suggestion id=“msg:003” confidence=1><context_summary>`)
	f.Fuzz(func(t *testing.T, inside string) {
		seen := map[contextmgr.ID]bool{}
		for _, s := range pruner.Propose(inBlock(inside), visible).Suggestions {
			require.True(t, 0 <= s.Confidence && s.Confidence <= 1)
			require.Zero(t, s.Tokens)
			require.False(t, s.Message < 0 || seen[s.Message])
			seen[s.Message] = true
		}
	})
}
