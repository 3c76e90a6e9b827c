package record

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/gist"
)

// extractor finds the values in one text.
type extractor struct {
	author Author
	source source
	found  []mention
}

func extract(t Text, from source) []mention {
	x := &extractor{author: t.Author, source: from}
	body := t.Body
	if t.Author == Tool {
		body = gist.Unwrap(body)
	}
	if len(body) > longestText {
		// The cuts fall between words, so that no part of a value passes for one.
		// The ends are copied, or a fact would keep alive a redacted copy of it all.
		inWord := func(r rune) bool { return !unicode.IsSpace(r) && r != '"' && r != ',' }
		x.prose(strings.TrimRightFunc(strings.Clone(body[:longestText/2]), inWord))
		x.prose(strings.TrimLeftFunc(strings.Clone(body[len(body)-longestText/2:]), inWord))
		return x.found
	}
	root, _ := rawjson.Parse(body) // what is not JSON is running text
	if root.Kind() == rawjson.Object || root.Kind() == rawjson.Array {
		x.walk(root, origin{source: from})
	} else {
		x.prose(body)
	}
	return x.found
}

// fewCodes is how many a tool may print before they are a listing, as of dates and
// sizes, in which none stands out.
const fewCodes = 12

// prose finds values in running text, source code or a program's output.
func (x *extractor) prose(text string) {
	first, codes := len(x.found), 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "=== ") {
			continue // a test runner's progress: the verdict names each test again
		}
		from := x.source
		// A search within one file starts each line with its number alone.
		number := len(line) - len(strings.TrimLeft(line, "0123456789"))
		if !from.file || !strings.HasPrefix(line[number:], "-") {
			number = 0
		}
		for start, end := nextToken(line, number); start < len(line); start, end = nextToken(line, end) {
			end = start + fileEnd(line[start:end])
			token := line[start:end]
			x.token(token, from, line, start)
			if end+1 < len(line) && (line[end] == ':' || line[end] == '-') && isDigit(line[end+1]) && hasExtension(token) && len(token) <= longestValue {
				// A search's output starts each line with the file and the line number.
				from = source{name: token, message: from.message, file: true}
				end = len(line) - len(strings.TrimLeft(line[end+1:], "0123456789"))
			}
		}
	}
	for _, m := range x.found[first:] {
		if m.phrase != "" {
			codes++
		}
	}
	for i := first; i < len(x.found) && codes > fewCodes && x.author == Tool; i++ {
		x.found[i].listing = x.found[i].phrase != ""
	}
}

// token notes the value, if it is one, that stands in line at start.
func (x *extractor) token(token string, from source, line string, start int) {
	o, k := origin{source: from, trust: mentioned}, classify(token)
	if x.author == User && token != "" && (k == name || k > symbol && isDigit(token[0]) || k == none && isDigit(token[0]) && strings.HasSuffix(line[:start], "$")) {
		k = identifier
	}
	switch {
	case k == none && strings.ContainsAny(token, "./"):
		for piece := range strings.FieldsFuncSeq(token, func(r rune) bool { return r == '.' || r == '/' }) {
			x.token(piece, from, line, start)
		}
		return
	case k == none || k > symbol || strings.HasSuffix(line[:start], "<") || strings.HasSuffix(line[:start], `\`) && k == symbol:
		return
	case k == symbol && from.file && declares(line[:start]):
		o.trust = defined
	case from.file:
		o.trust = inFile
	case x.author == Agent && isDecimal(token):
		o.trust = unlisted // out of its table, it could be the price of anything
	case k == identifier:
		o.phrase = phraseAround(line, start, start+len(token))
	case (x.author == Agent || x.author == Call) && k == symbol:
		o.trust = unlisted
	}
	x.found = append(x.found, mention{token, k, o})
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

// fileEnd returns the length of the file in "main.go-12-text", which is how grep
// shows a line of context, or else of the whole token.
func fileEnd(token string) int {
	for i := 1; i+1 < min(len(token), longestValue); i++ {
		if token[i] == '-' && isDigit(token[i+1]) && hasExtension(token[:i]) && len(token) <= 4*longestValue {
			return i
		}
	}
	return len(token)
}

// nextToken returns the next run of the characters that values are made of,
// without the punctuation that ends a sentence.
func nextToken(line string, from int) (start, end int) {
	for start = from; start < len(line); start = max(end, start+1) {
		end = start
		for end < len(line) && !strings.HasPrefix(line[end:], "://") {
			n := tokenRune(line[end:])
			if n == 0 {
				break
			}
			end += n
		}
		if windows := end == start+1 && strings.HasPrefix(line[end:], `:\`); windows || end > start && strings.HasPrefix(line[end:], "://") {
			for end < len(line) && line[end] > ' ' && line[end] < utf8.RuneSelf && !strings.ContainsRune("\"'`<>()[]{}|,", rune(line[end])) {
				end++
			}
		}
		token := strings.TrimRight(line[start:end], ".-:;?#@+")
		if trimmed := strings.TrimLeft(token, "-+"); trimmed != "" {
			return start + len(token) - len(trimmed), start + len(token)
		}
	}
	return len(line), len(line)
}

// tokenRune returns the length of the first rune if a value may hold it.
func tokenRune(s string) int {
	if s[0] < utf8.RuneSelf {
		if isWordByte(s[0]) || strings.IndexByte("./-@#~+", s[0]) >= 0 {
			return 1
		}
		return 0
	}
	// Scripts without capitals run on into the values that they surround.
	if r, n := utf8.DecodeRuneInString(s); unicode.IsLower(r) || unicode.IsUpper(r) {
		return n
	}
	return 0
}

// declares reports whether a name that follows text is being declared.
func declares(text string) bool {
	if len(text) > longestValue {
		return false
	}
	if _, method, ok := strings.Cut(text, "func ("); ok {
		return strings.IndexByte(method, ')') == len(method)-2
	}
	text = strings.TrimRight(text, " ")
	switch text[len(strings.TrimRightFunc(text, unicode.IsLower)):] {
	case "func", "function", "def", "fn", "class", "type", "interface", "struct", "enum", "trait":
		return true
	}
	return false
}
