// Package secret finds what looks like a credential, by its label or by its form.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Withheld stands in a credential's place.
const Withheld = "[secret]"

// In each pattern, the group that matches is the credential.
const (
	assign = `\\?["']?(?:[ \t]*(?::=|[:=])[ \t]*| is:? )\\?`

	password = `(?i:pass(?:word|wd|phrase)|[_-]pass|pwd|secret)` + assign + `(?:"([^"\\\n]{3,})|'([^'\\\n]{3,})|([^\s"'\\,;(){}<>$\[=][^\s"'\\,;(){}<>]{3,})(?:$|[^(\w]))`
	flag     = `(?i:--(?:password|token|secret|api-key)|\bbearer|authorization: basic) +([\w.~+/=-]{8,})|\s(?:-u|--user) +\S+?:([^\s"']+)`
	token    = `(?:(?i:token|credentials?|auth|authorization|cookie|signature|(?:api|access|secret|private|license|account|encryption|signing)[ _-]?key)|_KEY|[?&]key)` +
		assign + `["']?([\w.~+/=-]*(?:\d[\w.~+/=-]{5}|[\w.~+/=-]{5}\d|[A-Za-z]{24})[\w.~+/=-]*)`
	address = `://[^\s/:@"']*:([^\s/"']+)@`
	form    = `\b((?:sk|rk)[_-](?:live_|test_)?[\w-]{20,}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|npm_|AIza|ya29\.)[\w.-]{16,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)`
)

var (
	credential = regexp.MustCompile(password + "|" + flag + "|" + token + "|" + address + "|" + form)
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----([^"]*?)(?:-----END|"|$)`)
)

// The patterns are slow, so they are tried only near one of these.
var (
	labels = [...]string{"pass", "pwd", "secret", "token", "credential", "auth", "cookie", "signature", "key"}
	starts = [...]string{"bearer ", "basic ", "://", " -u ", "--user", "--password", "--token", "--secret", "--api-key",
		"sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "hf_", "npm_", "aiza", "ya29", "akia", "asia", "eyj"}
)

// Redact returns text without its credentials, and the credentials.
func Redact(text string) (redacted string, found []string) {
	if strings.Contains(text, "PRIVATE KEY") {
		text = replace(privateKey, text, &found)
	}
	var out strings.Builder
	done := 0
	for _, s := range suspects(text) {
		out.WriteString(text[done:s.start])
		out.WriteString(replace(credential, text[s.start:s.end], &found))
		done = s.end
	}
	if found == nil {
		return text, nil
	}
	return out.String() + text[done:], found
}

type stretch struct{ start, end int }

// suspects returns the stretches that may hold a credential, in order and apart.
func suspects(text string) []stretch {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	const lead, restOfLabel, longestPhrase = 16, 12, 80
	var all []stretch
	folded := string(lower)
	for i, hint := range slices.Concat(labels[:], starts[:]) {
		for at, end := 0, 0; ; {
			n := strings.Index(folded[at:], hint)
			if n < 0 {
				break
			}
			at += n + len(hint)
			next := strings.TrimLeft(folded[at:min(len(text), at+restOfLabel)], `abcdefghijklmnopqrstuvwxyz\"'`)
			if i < len(labels) && !strings.HasPrefix(next, " is") && strings.IndexAny(strings.TrimLeft(next, " \t")+"=", ":=") != 0 {
				continue
			}
			// A stretch ends between words, so that no credential is cut in two.
			for end = max(end, min(len(text), at+longestPhrase)); end < len(text) && text[end] > ' ' && text[end] != '"'; {
				end++
			}
			all = append(all, stretch{max(0, at-len(hint)-lead), end})
		}
	}
	slices.SortFunc(all, func(a, b stretch) int { return a.start - b.start })
	var merged []stretch
	for _, s := range all {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func replace(pattern *regexp.Regexp, text string, found *[]string) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for group := 2; group < len(match); group += 2 {
			if start, end := match[group], match[group+1]; start >= 0 && text[start:end] != Withheld {
				out.WriteString(text[done:start] + Withheld)
				*found, done = append(*found, text[start:end]), end
			}
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}
