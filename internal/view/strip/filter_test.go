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
