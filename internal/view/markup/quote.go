package markup

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	// Other angle brackets stay, so that code is read as written and costs no more.
	wrapperElement = regexp.MustCompile(`(?i)<([\s/]*(?:recalled_messages|context_management|prune_suggestions))`)
	summaryElement = regexp.MustCompile(`(?i)<([\s/]*(?:conversation|earlier_summary|task|steps|system|developer|user|assistant|tool))`)

	anyHeading  = regexp.MustCompile(`(?i)\[((?:earlier conversation summary|context summary|record of hidden steps|details from hidden messages|messages omitted)[^\]\n]*)\]`)
	attribution = regexp.MustCompile(`(?i)([\n\r\v\f\x{85}\x{2028}\x{2029}])([\s\pZ\p{Cf}]*msg: ?\d)`)
)

// Quote is the one rule for text from a user, a model or a tool that goes into a
// note, a quote or a summariser's prompt. The text cannot pass for a tag, a note's
// heading, the end of a wrapper or the start of another speaker's words.
func Quote(s string) string {
	s = DefuseTags(strings.ToValidUTF8(s, "\uFFFD"))
	if strings.Contains(s, "[") {
		s = anyHeading.ReplaceAllString(s, "($1)")
	}
	if strings.Contains(s, "<") {
		s = wrapperElement.ReplaceAllString(s, "&lt;$1")
	}
	return attribution.ReplaceAllString(s, "$1> $2")
}

// QuoteForSummary is Quote within the further elements of a summariser's prompt.
func QuoteForSummary(text string) string {
	if strings.Contains(text, "<") {
		text = summaryElement.ReplaceAllString(text, "&lt;$1")
	}
	return Quote(text)
}

// QuoteMessage gives words as those of a hidden message, and says where they end
// if that is not with the line.
func QuoteMessage(id int, speaker, words string) string {
	if lines := strings.Count(words, "\n") + 1; lines > 1 {
		speaker += fmt.Sprintf(" (%d lines)", lines)
	}
	return Name(id) + " " + Quote(speaker+": "+words) + "\n"
}

// Speaker names who wrote a message, and when if that is known.
func Speaker(role, name string, at time.Time) string {
	const longestName = 64
	if name != "" {
		role += fmt.Sprintf(" %.*q", longestName, name)
	}
	if !at.IsZero() {
		role += at.Format(" at 2006-01-02 15:04 -07:00")
	}
	return role
}

// Indent keeps the further lines of an item from reading as items of their own.
func Indent(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("\n\r\v\f\u0085\u2028\u2029", r) }), "\n    ")
}

// Quotes reports whether recalled text holds words of the message. Stored answers may
// also name it as +msg:NNN, for an edit that they show applied.
func Quotes(recalled string, id int) bool {
	return recalled != "" && (strings.Contains(recalled, "\n"+Name(id)+" ") || strings.Contains(recalled, " +"+Name(id)+" "))
}

// FailedCall marks a quote of a result that its tool flagged as an error.
const FailedCall = ", a call that FAILED"
