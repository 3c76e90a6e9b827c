package record

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// Lengths in bytes. Shorter values are easy to guess, and longer ones are content.
const shortestCode, longestCode, longestAddress = 5, 72, 200

// tokens yields the runs of the characters that values are made of, by where they
// start, without the punctuation that ends a sentence.
func tokens(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); {
			start, end := at, at+span(text[at:], inValue)
			if end > start && strings.HasPrefix(text[end:], "://") {
				end += span(text[end:], inURL)
			}
			token := strings.TrimLeft(text[start:end], "-+")
			if start, token = end-len(token), strings.TrimRight(token, ".-:;?#@+"); token != "" && !yield(start, token) {
				return
			}
			at = end + span(text[end:], func(r rune) bool { return !inValue(r) })
		}
	}
}

func span(text string, in func(rune) bool) int {
	for i, r := range text {
		if !in(r) {
			return i
		}
	}
	return len(text)
}

// Scripts without capitals run on into the values that they surround.
func inValue(r rune) bool {
	return unicode.IsLower(r) || unicode.IsUpper(r) || r >= '-' && r <= '9' || r == '_' || r == '@' || r == '#' || r == '~' || r == '+'
}

func inURL(r rune) bool {
	return r > ' ' && r < unicode.MaxASCII && !strings.ContainsRune("\"'`<>()[]{}|,\\", r)
}

var (
	// lookalike has digits but names nothing: 0.25s, 120-135, 24-hour, 14:00, sha256, base64Encode.
	lookalike = regexp.MustCompile(`^(?:[\d.]+\pL?\p{Ll}|\d{1,3}-(?:\d{1,3}|[a-z-]+)|\d\d:[\d:+]+|[a-z]+\d{1,3}|[A-Za-z]+\d+(?:[A-Z][a-z]{2,})+)$`)
	// idLabel ends like order_id, orderId or "order ID".
	idLabel   = regexp.MustCompile(`(?:(?:^|[^a-z])id|Id|ID)s?$`)
	timeOfDay = regexp.MustCompile(`\d\d:\d\d:`)
	extension = regexp.MustCompile(`[\pL\d_]\.[a-z][a-z\d]{0,4}$`)
)

// isCode reports whether a token has the shape of an ID, a date, an amount or an
// email address: something that can be neither guessed nor worked out again.
func isCode(token string) bool {
	if len(token) < shortestCode || len(token) > longestCode || strings.ContainsFunc(token, unicode.IsSpace) {
		return false
	}
	digits := 0
	for i := range len(token) {
		if token[i] >= '0' && token[i] <= '9' {
			digits++
		}
	}
	switch {
	case strings.Contains(token, "/"):
		return digits > len(token)/2
	case strings.IndexByte(token, '@') > 0:
		return strings.Contains(token, ".")
	case digits == 1:
		return !strings.ContainsFunc(token, unicode.IsLower)
	}
	return digits > 1 && !lookalike.MatchString(token) && !hasExtension(token)
}

// isCapitals reports whether a token may be a code without digits, as a booking's is.
func isCapitals(token string) bool {
	return len(token) >= shortestCode && len(token) <= 8 && span(token, unicode.IsUpper) == len(token)
}

// isAddress reports whether a token is a URL or the path of a file.
func isAddress(token string) bool {
	return len(token) <= longestAddress && strings.Contains(token, "/") && !strings.Contains(token, " ") &&
		(strings.Contains(token, "://") || hasExtension(token))
}

func hasExtension(token string) bool {
	return extension.MatchString(token[max(0, len(token)-len("ü.ipynb")):])
}

func isAmount(value string) bool {
	return strings.Count(value, ".") == 1 && strings.Trim(value, "-0123456789") == "."
}

// isKey reports whether a field of data cannot be guessed, and may be wanted for a call. A time of day seldom is.
func isKey(field, value string) bool {
	return idLabel.MatchString(field) && len(value) <= longestCode || isCapitals(value) || isCode(value) && !isAmount(value) && !timeOfDay.MatchString(value)
}
