package inspect

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/clip"
)

var (
	// A term is a phrase in quotes, or else a word.
	termPattern = regexp.MustCompile(`"[^"]*"|[^\s"]+`)
	idPattern   = regexp.MustCompile(`(?i)^\[?msg:(\d{1,9})\]?$`)

	// Phones and models write curly quotes where a keyboard has straight ones.
	straight = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`)
)

// folded is text as a search compares it.
func folded(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(straight.Replace(text))), " ")
}

// termsOf returns what a text must hold to match a search, without the punctuation of a question.
func termsOf(search string) (terms []string) {
	search = folded(search)
	for _, term := range termPattern.FindAllString(search, -1) {
		if term = strings.TrimRight(strings.Trim(term, `"' `), "?!.,;:？。'"); idIn(term) != 0 {
			term = idIn(term).String()
		}
		if term != "" {
			terms = append(terms, term)
		}
	}
	if terms == nil && search != "" {
		return []string{search}
	}
	return terms
}

// idIn returns the message that a term names, or zero.
func idIn(term string) contextmgr.ID {
	number := idPattern.FindStringSubmatch(term)
	if number == nil {
		return 0
	}
	id, _ := strconv.Atoi(number[1])
	return contextmgr.ID(id)
}

// literalMatch returns the text, which is not folded, around the first of the terms, with each marked.
func literalMatch(text string, terms []string) []span {
	if text == "" {
		return nil
	}
	loose := strings.NewReplacer("'", "['’‘]", " ", `\s+`)
	quoted := make([]string, len(terms))
	for i, term := range terms {
		quoted[i] = loose.Replace(regexp.QuoteMeta(strings.ToValidUTF8(term, "\uFFFD")))
	}
	pattern := regexp.MustCompile("(?i)" + strings.Join(quoted, "|"))
	if at := pattern.FindStringIndex(text); at != nil && at[0] > glanceBytes/4 {
		text = "…" + text[len(clip.Head(text, at[0]-glanceBytes/4)):]
	}
	text = glance(text)
	return mark(text, pattern.FindAllStringIndex(text, -1))
}
