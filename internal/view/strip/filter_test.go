package strip

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatKeysHashNeverChanges(t *testing.T) {
	for reply, want := range map[string]string{
		"[msg:42] failed.":                          "failed.",
		"```\nx\n[msg:907][tokens:1][tally:2]\n```": "```\nx\n```",
		`a "[msg:907][tokens:1][tally:2]"`:          `a " "`,
		"[msg:007][tokens:1][tally:2) Hello.":       ") Hello.",
		"【msg:007】【tokens:1】 Hello. ":               "【msg:007】【tokens:1】 Hello. ",
		"(msg:007)(tokens:1) Hello.":                "(msg:007)(tokens:1) Hello.",
	} {
		assert.Equal(t, want, ForKey(reply))
	}
}

// Each result is that of the release that first stored keys.
func TestWhatKeysHashOfMalformedBlocksNeverChanges(t *testing.T) {
	for _, vector := range [][2]string{
		{"Done.\n<prune_suggestions>\nNone</prune_suggestions", "Done.\nNone"},
		{"<prune_suggestions>\nNothing yet. <context_summary", "Nothing yet. <context_summary"},
		{"It ends in </prune_suggestions[msg:", "It ends in </prune_suggestions"},
		{"<prune_suggestions\n  count=\"1\"> is the tag.", "<prune_suggestions\n  count=\"1\"> is the tag."},
		{"<prune_suggestions>\n<summary-text>Kept.\n\nAt nine.", "<summary-text>Kept.\n\nAt nine."},
		{"<prune_suggestions>\n<summary2>Kept.</summary2>\nAt nine.", "2>\nAt nine."},
		{"`<prune_suggestions n=\"0\"/>\n<p>", "`<prune_suggestions n=\"0\"/>\n<p>"},
		{"```\nx\n```<suggestion id=\"msg:002\"/>", "```\nx\n```<suggestion id=\"msg:002\"/>"},
		{"```sh `\n</prune_suggestions>", "```sh `\n</prune_suggestions>"},
		{"```sh `x\n</prune_suggestions>", "```sh `x"},
		{"<prune_suggestions\f>\n<suggestion/>", "<prune_suggestions\f>\n<suggestion/>"},
		{"[msg:7][toKens:1] a [mſg:7]", "a [mſg:7]"},
	} {
		assert.Equal(t, vector[1], ForKey(vector[0]), "%q", vector[0])
	}
}

func TestTextIsShownOnceItCannotBeMarkup(t *testing.T) {
	for _, text := range []string{
		"```go\nx", "```c++", "```json\n{\"", "a [msg:007] b", "a [msg: h", "a <prune_tree", "a </p", "a <co", `"[`,
		"a `<prune_suggestions>`", "a <prune_suggestions> i",
	} {
		assert.Equal(t, text, new(Filter).Write(text))
	}
	assert.Equal(t, "H", new(Filter).Write("[msg:007][tokens:1][tally:2] H"))
	assert.Equal(t, "H", new(Filter).Write("<prune_suggestions></prune_suggestions>H"))
}
