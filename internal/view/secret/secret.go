// Package secret finds what looks like a credential, by its label or by its form.
package secret

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Withheld stands in a credential's place.
const Withheld = "[secret]"

// form is a pattern, whose group that matches is the credential. Patterns are slow,
// so one is tried only from where one of its starts, in lower case, is found.
type form struct {
	starts  []string
	pattern *regexp.Regexp
}

func newForm(starts, pattern string) form {
	return form{strings.Split(starts, "|"), regexp.MustCompile(`^(?:` + pattern + `)`)}
}

const (
	opaque   = `[\w.~+/=-]*(?:\d[\w.~+/=-]{7}|[\w.~+/=-]{7}\d|[a-z][A-Z][\w+/=]{6}|[A-Za-z]{24})[\w.~+/=-]*`
	argument = `(?:'([^'\n]+)'|"([^"\n$]+)"|([^\s"'\\$-][^\s"'\\]*))`

	// longestForm bounds the work at each start.
	longestForm = 8 << 10
)

var forms = []form{
	newForm("-----begin ", `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----([^"]*?)(?:-----END|"|$)`),
	newForm("bearer ", `(?i:bearer) +(`+opaque+`)`),
	newForm("authorization", `(?i:authorization)\\?["']?: *\\?["']?[A-Za-z]+ +([\w.~+/=-]{8,})`),
	newForm("://", `://(?:[^\s/:@"']*:([^\s/"'${<%][^\s/"']*)|(\w{20,}))@|://hooks\.slack\.com/services/([\w/]+)|://discord\.com/api/webhooks/([\w/-]+)`),
	newForm("curl ", `curl (?:[^\n]{0,300}? )?(?:-u|--user) +["']?[^\s:]+:([^\s"'$][^\s"']*)`),
	newForm("mysql|mariadb", `\w+ (?:[^\n|]{0,200}? )?-p`+argument),
	newForm("sshpass |docker login |redis-cli ", `(?:sshpass|docker login(?: [^\n|]{0,200}?)?) -p +`+argument+`|redis-cli(?: [^\n|]{0,200}?)? -a +`+argument),
	newForm("login ", `login \S+\s+password +(\S+)`),
	newForm("sk-|sk_|rk_", `((?:sk|rk)[_-][\w-]*(?:[A-Za-z0-9]{16}|\d[\w-]{19})[\w-]*)`),
	newForm("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|xox|aiza|ya29.|gocspx-|pypi-age|sg.|hvs.",
		`((?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|ya29\.|GOCSPX-|pypi-AgE|SG\.|hvs\.)[\w.-]{16,})`),
	newForm("hf_|npm_|gsk_|xai-|whsec_|shpat_|dop_v1_", `((?:hf_|npm_|gsk_|xai-|whsec_|shpat_|dop_v1_)[A-Za-z0-9]{20,})`),
	newForm("akia|asia", `(A[KS]IA[A-Z0-9]{16})\b`),
	newForm("eyj", `(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)`),
}

type stretch struct{ start, end int }

// Redact returns text without its credentials, and the credentials.
func Redact(text string) (redacted string, found []string) {
	folded := fold(text)
	all := append(byForm(text, folded), byLabel(text, folded)...)
	slices.SortFunc(all, func(a, b stretch) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for _, s := range all {
		if s.start < done {
			done = max(done, s.end)
		} else if text[s.start:s.end] != Withheld {
			out.WriteString(text[done:s.start] + Withheld)
			found, done = append(found, text[s.start:s.end]), s.end
		}
	}
	if found == nil {
		return text, nil
	}
	return out.String() + text[done:], found
}

func byForm(text, folded string) (found []stretch) {
	for _, f := range forms {
		for _, start := range f.starts {
			done := 0
			for at := range places(folded, start) {
				if at < done || isAlphanumeric(start[0]) && !startsWord(text, at) {
					continue
				}
				match := f.pattern.FindStringSubmatchIndex(text[at:min(len(text), at+longestForm)])
				// A word is tried once, however often the start comes again in it.
				done = len(text) - len(strings.TrimLeft(folded[at:], "abcdefghijklmnopqrstuvwxyz0123456789_-"))
				for group := 2; group < len(match); group += 2 {
					if match[group] < match[group+1] {
						done = at + match[group+1]
						found = append(found, stretch{at + match[group], done})
					}
				}
			}
		}
	}
	return found
}

// fold keeps every byte in its place, which ToLower does not.
func fold(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}

func places(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(word) {
			n := strings.Index(text[at:], word)
			if at += n; n < 0 || !yield(at) {
				return
			}
		}
	}
}

func isAlphanumeric(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' }

// startsWord allows for a line break that is escaped, as in JSON.
func startsWord(text string, at int) bool {
	return at == 0 || !isAlphanumeric(text[at-1]) || at > 1 && text[at-2] == '\\'
}
