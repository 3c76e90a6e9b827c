package record

import (
	"fmt"
	"regexp"
	"slices"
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
func (r *reader) read(text, path string) {
	if root := rawjson.Of(text); isContainer(root) {
		r.walk(root, path)
	} else {
		r.prose(text, path)
	}
}

// sourceLine starts as a line of a file does, in a listing, a search or a compiler's message.
var sourceLine = regexp.MustCompile(`^\s*(?:\d+(?:→|\t\s|[:-]\s)|\S+\.[a-z]+[:-]\d+[:-]|@@ )`)

// longestLine is the most bytes in a line that is quoted whole.
const longestLine = 160

// prose quotes the lines that hold a code, each under its heading.
func (r *reader) prose(text, path string) {
	var first string // of the lines that belong together
	number := -1
	for line := range strings.Lines(text) {
		number++
		if start := strings.IndexAny(line, "{["); start >= 0 && start < longestField && len(line) < len(text)+start {
			if root := rawjson.Of(line[start:]); root.Kind() == rawjson.Object || root.Index(0).Kind() == rawjson.Object {
				r.walk(root, fmt.Sprintf("%s[%d]", path, number))
				continue
			}
		}
		under := path
		if r.author == byTool && heads(first, line) {
			under = join(path, "under "+quoted(excerpt(first, longestLine)))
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
	sameColumns := func(separator string) bool {
		cells := func(s string) int {
			return len(slices.DeleteFunc(strings.Split(strings.TrimSpace(s), separator), func(cell string) bool { return cell == "" }))
		}
		return cells(first) > 1 && (cells(first) == cells(line) || strings.Trim(line, "-+=| \n") == "" && len(line) > 2)
	}
	return !strings.ContainsAny(first, "0123456789.:") && slices.ContainsFunc([]string{"|", "\t", ",", ";", "  "}, sameColumns) ||
		strings.ContainsFunc(first, unicode.IsLetter) && span(line, unicode.IsSpace) > span(first, unicode.IsSpace)
}

// line quotes a tool's short line whole, and of any other the words around each code.
func (r *reader) line(line, under string) {
	// In a program's output and the agent's words, capitals shout and addresses abound, so only codes count.
	isData := !r.repeatable && r.author != byAgent
	shouts := strings.HasPrefix(line, "#") || strings.Contains(line, " ") && !strings.ContainsFunc(line, unicode.IsLower)
	var last *fact
	for start, token := range tokens(line) {
		money := strings.HasSuffix(line[:start], "$") && unicode.IsDigit(rune(token[0]))
		// Out of the agent's own table, an amount could be the price of anything. After 12:00: it is seconds.
		strayAmount := isAmount(token) && (r.author == byAgent || timeOfDay.MatchString(clip.Tail(line[:start], len("12:00:"))))
		value := isCode(token) && !strayAmount || isData && (money || isCapitals(token) && !shouts)
		address := isAddress(token) && (r.author == byUser || isData && strings.Contains(token, "://"))
		if !value && !address {
			continue
		}
		if last == nil || !strings.Contains(last.text, token) {
			last = &fact{source: r.source, object: under, form: wholeLine}
			if r.author == byTool && len(line) <= longestLine {
				last.text = quoted(clip.OneLine(strings.ReplaceAll(line, "\t", " | ")))
			} else {
				last.text, last.form = quoted(phraseAround(line, start, start+len(token))), phrase
			}
			r.found = append(r.found, last)
		}
		last.codes = append(last.codes, token)
	}
}

// phraseAround returns the sentence that holds line[start:end], or the nearest words
// of a long one. They say what the value is, and whose.
func phraseAround(line string, start, end int) string {
	const mostBefore, mostAfter = 60, 50
	before, after := clip.Tail(line[:start], mostBefore), clip.Head(line[end:], mostAfter)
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
	return clip.OneLine(before + line[start:end] + after)
}

func quoted(text string) string { return `"` + strings.ReplaceAll(text, `"`, "'") + `"` }
