// Package tag writes and recognises the label that tells a model a message's
// ID and size: [msg:007][tokens:114][tally:2310].
package tag

import (
	"fmt"
	"regexp"
	"strings"
)

const opening = "[msg:"

var (
	leading  = regexp.MustCompile(`^(?:\[msg:\d+\]\[tokens:\d+\]\[tally:\d+\]\n)+`)
	anywhere = regexp.MustCompile(`\[(msg:\d+)\](?:\[tokens:\d+\])?(?:\[tally:\d+\])?`)
)

// Name returns an ID as the model sees it.
func Name(id int) string { return fmt.Sprintf("msg:%03d", id) }

// Line returns a tag and the newline that parts it from the message's text.
func Line(id, tokens, tally int) string {
	return fmt.Sprintf("[msg:%03d][tokens:%d][tally:%d]\n", id, tokens, tally)
}

// Trim removes the lines that Line put before text.
func Trim(text string) string {
	if !strings.HasPrefix(text, opening) {
		return text
	}
	return text[len(leading.FindString(text)):]
}

// Defuse rewrites tags inside quoted text so that they do not read as live.
func Defuse(text string) string {
	if !strings.Contains(text, opening) {
		return text
	}
	return anywhere.ReplaceAllString(text, "($1)")
}
