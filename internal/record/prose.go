package record

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/clip"
)

// reader finds the facts in one text.
type reader struct {
	*source
	found []*fact
}

// read takes in JSON, running text, or lines of each.
func (r *reader) read(text string, at owner) {
	if root, _ := rawjson.Parse(text); root.Kind() == rawjson.Object || root.Kind() == rawjson.Array {
		r.walk(root, at, "")
	} else {
		r.prose(text, at)
	}
}

// sourceLine starts as a line of a file does, in a listing, a search or a compiler's message.
var sourceLine = regexp.MustCompile(`^\s*(?:\d+(?:→|\t\s|[:-]\s)|\S+\.[a-z]+[:-]\d+[:-]|@@ )`)

// longestLine is the most bytes in a line that is quoted whole.
const longestLine = 160

// prose quotes the lines that hold a code, each under its heading.
func (r *reader) prose(text string, at owner) {
	var first string // of the lines that belong together
	number := 0
	for line := range strings.Lines(text) {
		number++
		if start := strings.IndexAny(line, "{["); start >= 0 && start < longestField && len(line) < len(text)+start {
			if root, _ := rawjson.Parse(line[start:]); root.Kind() == rawjson.Object || root.Index(0).Kind() == rawjson.Object {
				r.item(root, at.element(number-1))
				continue
			}
		}
		under := at
		if r.author == Tool && heads(first, line) {
			under.object = join(at.object, "under "+quoted(excerpt(first, longestLine)))
		} else {
			first = clip.Head(line, 4*longestLine)
		}
		if !sourceLine.MatchString(clip.Head(line, longestAddress)) {
			r.line(line, under)
		}
	}
}

// heads reports whether line is a row of the table, or a part of the item, that
// starts with first.
func heads(first, line string) bool {
	for _, separator := range []string{"|", "\t", ",", ";", "  "} {
		columns := func(s string) (n int) {
			for cell := range strings.SplitSeq(strings.TrimSpace(s), separator) {
				if cell != "" {
					n++
				}
			}
			return n
		}
		if n := columns(first); n > 1 && !strings.ContainsAny(first, "0123456789.:") && (n == columns(line) || strings.Trim(line, "-+=| \n") == "" && len(line) > 2) {
			return true
		}
	}
	return strings.ContainsFunc(first, unicode.IsLetter) && span(line, unicode.IsSpace) > span(first, unicode.IsSpace)
}

func (r *reader) line(line string, at owner) {
	// In a program's output and the agent's words, capitals shout and addresses abound, so only codes count.
	isData := !r.repeatable && r.author != Agent
	shouts := strings.HasPrefix(line, "#") || strings.Contains(line, " ") && !strings.ContainsFunc(line, unicode.IsLower)
	for start, token := range tokens(line) {
		money := strings.HasSuffix(line[:start], "$") && unicode.IsDigit(rune(token[0]))
		// Out of the agent's own table, an amount could be the price of anything.
		if isCode(token) && (r.author != Agent || !isAmount(token)) || isData && (money || isCapitals(token) && !shouts) || isAddress(token) && (r.author == User || isData && strings.Contains(token, "://")) {
			f := &fact{owner: at, value: token, kind: code, whole: r.author == Tool && len(line) <= longestLine}
			if f.whole {
				f.phrase = strings.Join(strings.Fields(strings.ReplaceAll(line, "\t", " | ")), " ")
			} else {
				f.phrase = phraseAround(line, start, start+len(token))
			}
			r.found = append(r.found, f)
		}
	}
}

// phraseAround returns the sentence that holds line[start:end], or the nearest words
// of a long one. They say what the value is, and whose.
func phraseAround(line string, start, end int) string {
	const mostBefore, mostAfter = 60, 50
	before, after := line[len(clip.Head(line, max(0, start-mostBefore))):start], clip.Head(line[end:], mostAfter)
	if i := max(strings.LastIndex(before, ". "), strings.LastIndex(before, "? "), strings.LastIndex(before, "! ")); i >= 0 {
		before = before[i+2:]
	} else if len(before) < start {
		before = "…" + before[strings.IndexByte(before, ' ')+1:]
	}
	if i := strings.Index(after, ". "); i >= 0 {
		after = after[:i]
	} else if end+len(after) < len(line) {
		after = after[:max(0, strings.LastIndexByte(after, ' '))] + "…"
	}
	return strings.Join(strings.Fields(before+line[start:end]+after), " ")
}

func quoted(text string) string { return `"` + strings.ReplaceAll(text, `"`, "'") + `"` }
