package markup

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const tagOpening = "[msg:"

var (
	leadingTags = regexp.MustCompile(`^(?:\[msg:\d+\]\[tokens:\d+\]\[tally:\d+\]\n(?:` + regexp.QuoteMeta(Ask) + `)?)+`)
	anyTag      = regexp.MustCompile(`\[(msg:\d+)\](?:\[tokens:\d+\])?(?:\[tally:\d+\])?`)
	likeTag     = regexp.MustCompile(`^\s*\[msg:\d+\](?:\[tokens:\d+\](?:\[tally:\d+\])?)?|\[msg:\d+\]\[tokens:\d+\](?:\[tally:\d+\])?`)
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

// WithoutTags removes all that could be taken for a tag, whoever wrote it.
func WithoutTags(text string) string {
	if !strings.Contains(text, tagOpening) {
		return text
	}
	return likeTag.ReplaceAllString(text, "")
}

// Holding returns a test of whether any of the texts holds a tag. It reads them
// only when it is first asked.
func Holding(texts iter.Seq[string]) func(tag string) bool {
	candidates := sync.OnceValue(func() (found []string) {
		for text := range texts {
			if strings.Contains(text, "msg:") {
				found = append(found, text)
			}
		}
		return found
	})
	return func(tag string) bool {
		return slices.ContainsFunc(candidates(), func(text string) bool { return strings.Contains(text, tag) })
	}
}

// StripSparing returns strip(text), with the tags that are the user's own kept out
// of its reach.
func StripSparing(text string, own func(tag string) bool, strip func(string) string) string {
	const disguise = "\uFDD0" // Unicode keeps it for use inside a program.
	if !strings.Contains(text, tagOpening) || strings.Contains(text, disguise) {
		return strip(text)
	}
	text = anyTag.ReplaceAllStringFunc(text, func(tag string) string {
		if own(tag) {
			return disguise + tag[1:]
		}
		return tag
	})
	return strings.ReplaceAll(strip(text), disguise, "[")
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
