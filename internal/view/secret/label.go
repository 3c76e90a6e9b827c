package secret

import (
	"regexp"
	"slices"
	"strings"
)

// A label's strength is how little its value need look like a credential.
type strength int

const (
	none   strength = iota
	weak            // "token": the value must look made up
	strong          // "password": any value that is not code
)

const longestLabel = 64

var (
	labelHints = []string{"pass", "pwd", "secret", "token", "credential", "auth", "cookie", "sig", "key"}
	labelWord  = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

	// describing matches a word after which a label is about a credential, and
	// cursor one before which a token is a place in a list.
	describing = regexp.MustCompile(`^(?:file|path|dir|url|uri|endpoint|host|name|id|ref|arn|type|length|count|limit|ttl|timeout|expir.*|at|user.*|algorithm|version)$`)
	cursor     = regexp.MustCompile(`^(?:page|next|continuation|sync)$`)
	secretKey  = regexp.MustCompile(`(?:api|access|secret|private|license|account|encryption|signing|master|subscription|client)key$`)

	// separator runs from a label to its value. The second way is that of a list of
	// names and values, as in Kubernetes, and the third that of YAML's blocks.
	separator = regexp.MustCompile(`^\\?["']?(?:,?\s+\\?"?value\\?"?: *|: [|>]-?\n +|\]?[ \t]*(?::=|=>|[:=])[ \t]*|>| is:? | +)`)

	// standIn matches what refers to a credential or says something of it.
	standIn = regexp.MustCompile(`^(?:\$\{|\$\(|\$[A-Za-z_]+$|\{|<|\[|%[sv(]|\*+$|\.\.\.|=|~?/[a-z]+/|` +
		`(?i:true|false|null|none|nil|undefined|str|string|bytes|text|not|too|the|empty|invalid|wrong|incorrect|correct|missing|required|optional|expired|stored|set)\.?$)`)
	expression = regexp.MustCompile(`^[&*]?[A-Za-z_]\w*(?:(?:\.[A-Za-z_]+)+[,;)}]*$|(?:\.\w+)*[(\[])`)
	name       = regexp.MustCompile(`^[A-Za-z_]+$`)
	madeUp     = regexp.MustCompile(`^(?:\S*(?:\d\S{5}|\S{5}\d)|[A-Za-z]{24})\S*$`)
)

func byLabel(text, folded string) (found []stretch) {
	for _, hint := range labelHints {
		done := 0
		for at := range places(folded, hint) {
			if at < done {
				continue
			}
			label := labelAround(text, at)
			done = label.end
			if value, ok := valueOf(text, label); ok {
				found, done = append(found, value), value.end
			} else if value.end-value.start > longestLabel && !strings.ContainsAny(text[value.start:value.end], " 0123456789") {
				done = value.end // Reading it again from each label in it would take too long.
			}
		}
	}
	return found
}

func labelAround(text string, at int) stretch {
	inLabel := func(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' }
	s := stretch{at, at}
	for s.start > max(0, at-longestLabel) && inLabel(text[s.start-1]) && (s.start < 2 || text[s.start-2] != '\\') {
		s.start--
	}
	for s.end < min(len(text), at+longestLabel) && inLabel(text[s.end]) {
		s.end++
	}
	return s
}

// strengthOf judges a label by its last word that names a credential.
func strengthOf(label string, inQuery bool) strength {
	words := labelWord.FindAllString(label, -1)
	most := strong
	for i, word := range slices.Backward(words) {
		word = strings.ToLower(word)
		before := ""
		if i > 0 {
			before = strings.ToLower(words[i-1])
		}
		ends := func(endings ...string) bool {
			return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
		}
		switch {
		case describing.MatchString(word), word == "token" && cursor.MatchString(before):
			return none
		case ends("password", "passwd", "passphrase", "secret"), word == "pwd", word == "pass" && i > 0, before+word == "secretkey":
			return most
		case ends("token", "credential", "credentials", "auth", "authorization", "cookie", "signature"), secretKey.MatchString(before + word),
			word == "key" && strings.Contains(label, "_KEY"), inQuery && (word == "key" || word == "sig"):
			return weak
		}
		most = weak
	}
	return none
}

// valueOf returns the credential that follows a label, if one does.
func valueOf(text string, at stretch) (value stretch, ok bool) {
	label, rest := text[at.start:at.end], text[at.end:min(len(text), at.end+longestForm)]
	flag := strings.HasPrefix(label, "--")
	gap := separator.FindString(rest[:min(len(rest), longestLabel)])
	spaceOnly := strings.Trim(gap, ` \"'`) == ""
	if gap == "" || spaceOnly && !flag && !strings.Contains(label, "_") {
		return value, false
	}
	inQuery := at.start > 0 && strings.Contains("?&", text[at.start-1:at.start])
	kind := strengthOf(label, inQuery)
	if kind == none {
		return value, false
	}
	if spaceOnly && !flag {
		kind = weak
	}
	variable := gap == "=" && label == strings.ToUpper(label) && !inQuery
	cookies := strings.HasSuffix(fold(label), "cookie") && gap == ": "

	rest = rest[len(gap):]
	opened := len(rest) - len(strings.TrimLeft(rest, `\"'`))
	quote, ends := rest[:opened], " \t\r\n\"'\\"
	switch rest = rest[opened:]; {
	case len(strings.Trim(quote, `\`)) > 1 && !strings.HasPrefix(quote, `"""`): // an empty string
		return value, false
	case quote != "":
		ends = "\r\n" + quote
	case cookies:
		ends = "\r\n\"'\\"
	case gap == ">":
		ends = "\r\n<"
	case gap == "=" && !variable:
		ends += "&;"
	}
	if n := strings.IndexAny(rest, ends); n >= 0 {
		rest = rest[:n]
	}
	word := rest
	if quote == "" && !variable {
		word = strings.TrimRight(rest, ",;:)}`")
	}
	// Code has a bare name where a file of settings has a bare word.
	inCode := quote == "" && !variable && (expression.MatchString(rest) ||
		name.MatchString(word) && (word != rest || strings.Contains(gap, ":=") || strengthOf(word, false) != none && strings.Contains(fold(word), fold(label))))
	switch {
	case len(word) < 3 || inCode || standIn.MatchString(word) || flag && word[0] == '-':
	case kind == strong, madeUp.MatchString(word), cookies && strings.Contains(word, "="):
		ok = true
	default:
		ok = (variable || flag) && len(word) >= 8 && !strings.Contains(word, " ")
	}
	start := at.end + len(gap) + opened
	return stretch{start, start + len(word)}, ok
}
