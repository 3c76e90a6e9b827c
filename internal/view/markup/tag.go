package markup

import (
	"fmt"
	"regexp"
	"strings"
)

const tagOpening = "[msg:"

var (
	leadingTags = regexp.MustCompile(`^(?:\[msg:\d+\]\[tokens:\d+\]\[tally:\d+\]\n)+`)
	anyTag      = regexp.MustCompile(`\[(msg:\d+)\](?:\[tokens:\d+\])?(?:\[tally:\d+\])?`)
)

// Name returns a message's ID as the model sees it.
func Name(id int) string { return fmt.Sprintf("msg:%03d", id) }

// Tag returns the line that tells the model a message's ID and size, and the
// size of the view up to there.
func Tag(id, tokens, tally int) string {
	return fmt.Sprintf("[msg:%03d][tokens:%d][tally:%d]\n", id, tokens, tally)
}

// TrimTags removes the lines that Tag put before text.
func TrimTags(text string) string {
	if !strings.HasPrefix(text, tagOpening) {
		return text
	}
	return text[len(leadingTags.FindString(text)):]
}

// DefuseTags rewrites tags inside quoted text so that they do not read as live.
func DefuseTags(text string) string {
	if !strings.Contains(text, tagOpening) {
		return text
	}
	return anyTag.ReplaceAllString(text, "($1)")
}

var leadingName = regexp.MustCompile(`^\[?(msg:\d+)\]?(?:\s+|$)`)

// CutName returns the message's name that text starts with, if any, and the rest.
func CutName(text string) (name, rest string) {
	if match := leadingName.FindStringSubmatch(text); match != nil {
		return match[1], text[len(match[0]):]
	}
	return "", text
}
