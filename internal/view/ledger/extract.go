package ledger

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// mention is one use of a value in a text.
type mention struct {
	value string
	kind  kind
	origin
}

// longestField is the most bytes in a field that is taken whole.
const longestField = 40

type extractor struct {
	author Author
	source source
	found  []mention
}

func extract(t Text, s source) []mention {
	x := &extractor{author: t.Author, source: s}
	if !walkJSON(t.Body, x.field) {
		x.found = x.found[:0]
		x.prose(t.Body)
	}
	return x.found
}

func (x *extractor) field(f field) {
	o := origin{source: x.source.name, label: oneLine(f.key), trust: inRecord}
	if x.author == Call {
		o.trust = inArguments
	}
	k := none
	if !strings.ContainsFunc(f.value, unicode.IsSpace) && !strings.ContainsAny(f.value, "|*(){}<>\"") {
		k = classify(f.value)
	}
	if k == none && (len(f.value) > longestField || x.source.isFile || strings.ContainsAny(f.value, "\r\n;:/|(){}<>")) {
		x.prose(f.value)
		return
	}
	if k == none {
		k = classifyField(f.value)
	}
	if k == name && strings.ToUpper(f.value) == f.value && len(f.value) >= shortestValue {
		k = identifier
	}
	if k > symbol && f.record != "" {
		o.label = f.record + " " + o.label
	}
	// A column of figures means nothing without its rows.
	if k != none && (k < figure || !f.anonymous) {
		x.found = append(x.found, mention{f.value, k, o})
	}
	if strings.Contains(f.value, " ") {
		x.prose(f.value)
	}
}

// classifyField returns the kind of a short field that is not a code.
func classifyField(value string) kind {
	switch {
	case len(value) < 2:
		return none
	case strings.Trim(value, "0123456789.-") == "":
		return figure
	case len(value) > 3 && !isLower(value[0]):
		return name
	}
	return word
}

// prose finds values in running text, source code or a program's output.
func (x *extractor) prose(text string) {
	for line := range strings.Lines(text) {
		s := x.source
		var before [2]string
		for start, end := nextToken(line, 0); start < len(line); start, end = nextToken(line, end) {
			end = start + fileEnd(line[start:end])
			token := line[start:end]
			if end+1 < len(line) && (line[end] == ':' || line[end] == '-') && isDigit(line[end+1]) && hasExtension(token) {
				// A search's output starts each line with the file and the line number.
				s = source{name: token, isFile: true}
				end = len(line) - len(strings.TrimLeft(line[end+1:], "0123456789"))
			}
			if phrase := properName(line[start:]); x.author == User && start > 1 && phrase != "" && !endsSentence(line[:start]) {
				x.found = append(x.found, mention{phrase, name, origin{source: s.name, label: labelFrom(before)}})
			}
			x.token(token, s, before, line[:start])
			if !isFiller(token) {
				before = [2]string{before[1], token}
			}
		}
	}
}

func (x *extractor) token(token string, s source, before [2]string, preceding string) {
	o, k := origin{source: s.name}, classify(token)
	if s.isFile {
		o.trust = inFile
	}
	switch {
	case k == none && !s.isFile && x.author != Tool && token != "" && isDigit(token[0]) && strings.HasSuffix(preceding, "$"):
		k = figure
	case k == none && strings.ContainsAny(token, "./"):
		for piece := range strings.FieldsFuncSeq(token, func(r rune) bool { return r == '.' || r == '/' }) {
			x.token(piece, s, [2]string{}, "")
		}
		return
	case k == none:
		return
	}
	if k == symbol && s.isFile && declares(preceding) {
		o.trust = defined
	}
	if (k == identifier || k == figure) && !s.isFile {
		o.label = labelFrom(before)
	}
	x.found = append(x.found, mention{token, k, o})
}

// fileEnd returns the length of the file in "main.go-12-text", which is how grep
// shows a line of context, or else of the whole token.
func fileEnd(token string) int {
	for i := 1; i+1 < len(token); i++ {
		if token[i] == '-' && isDigit(token[i+1]) && hasExtension(token[:i]) {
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

// properName returns the capitalised words, perhaps after a house number, that
// text starts with.
func properName(text string) string {
	end, capitals := 0, 0
	for words := 0; words < 4; words++ {
		rest := text[min(len(text), end+min(words, 1)):]
		n := 0
		for n < len(rest) && isWordByte(rest[n]) {
			n++
		}
		capital := n > 1 && isUpper(rest[0]) && isLower(rest[1])
		if n == 0 || !capital && strings.Trim(rest[:n], "0123456789") != "" {
			break
		}
		end += n + min(words, 1)
		if capital {
			capitals++
		}
		if !strings.HasPrefix(text[end:], " ") {
			break
		}
	}
	if capitals == 0 || end < shortestValue || end > longestField {
		return ""
	}
	return text[:end]
}

func endsSentence(text string) bool {
	text = strings.TrimRight(text, " \t\"'*(")
	return text == "" || strings.ContainsAny(text[len(text)-1:], ".!?:-#")
}

// labelFrom makes a label of the words before a value.
func labelFrom(before [2]string) string {
	isLabel := func(w string) bool { return w != "" && len(w) <= 24 && !strings.ContainsAny(w, "0123456789/.") }
	switch {
	case !isLabel(before[1]):
		return ""
	case isLabel(before[0]) && len(before[1]) <= 6:
		return before[0] + " " + before[1]
	}
	return before[1]
}

func isFiller(token string) bool {
	switch token {
	case "a", "an", "the", "is", "are", "was", "be", "it", "s", "my", "My", "your", "The", "of", "and", "or", "with":
		return true
	}
	return false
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
