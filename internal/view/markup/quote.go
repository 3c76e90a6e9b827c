package markup

import (
	"regexp"
	"strings"
)

// Quote makes text from a model or a tool safe to put in a note: it cannot pass
// for a tag, for a note's heading or for the end of a wrapper.
func Quote(s string) string {
	s = DefuseTags(strings.ToValidUTF8(s, "\uFFFD"))
	for _, heading := range headings {
		s = strings.ReplaceAll(s, heading, "("+heading[1:len(heading)-1]+")")
	}
	for _, name := range []string{"recalled_messages", "context_management", "prune_suggestions"} {
		s = strings.ReplaceAll(strings.ReplaceAll(s, "</"+name, "&lt;/"+name), "<"+name, "&lt;"+name)
	}
	return s
}

// QuoteMessage returns a line that gives words as those of a hidden message.
func QuoteMessage(id int, speaker, words string) string {
	return Name(id) + " " + speaker + ": " + Quote(words) + "\n"
}

// Quotes reports whether recalled text holds words of the message.
func Quotes(recalled string, id int) bool {
	return recalled != "" && strings.Contains(recalled, "\n"+Name(id)+" ")
}

// Other angle brackets stay, so that code is read as written and costs no more.
var summaryElement = regexp.MustCompile(`(?i)<([\s/]*(?:conversation|earlier_summary|system|developer|user|assistant|tool))`)

// QuoteForSummary makes text safe to put in an element of the summariser's prompt.
func QuoteForSummary(text string) string {
	if strings.Contains(text, "<") {
		text = summaryElement.ReplaceAllString(text, "&lt;$1")
	}
	return DefuseTags(text)
}
