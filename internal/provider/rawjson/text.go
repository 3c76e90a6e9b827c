package rawjson

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Quote returns text as a JSON string. It escapes only what JSON requires.
func Quote(text string) string {
	return string(append(appendEscaped(append(make([]byte, 0, len(text)+16), '"'), text), '"'))
}

// NewArray writes an array of raw values.
func NewArray(raws []string) string { return "[" + strings.Join(raws, ",") + "]" }

// NewObject writes pairs of a key and its raw value, skipping empty values.
func NewObject(pairs ...string) string {
	members := make([]string, 0, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			members = append(members, `"`+pairs[i]+`":`+pairs[i+1])
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func appendEscaped(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	for text = validUTF8(text); ; {
		i := nextSpecial(text, 0)
		if dst = append(dst, text[:i]...); i == len(text) {
			return dst
		}
		switch c := text[i]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		text = text[i+1:]
	}
}

// unescape takes the inside of a string that has been checked. Code has an escape
// every few bytes, so it copies a word at a time, through a small buffer, rather
// than make two calls for each.
func unescape(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	var buffer [512]byte
	n := 0
	for i := 0; i < len(s); {
		if n > len(buffer)-16 {
			out.Write(buffer[:n])
			n = 0
		}
		if i+8 <= len(s) {
			w := word(s[i : i+8])
			binary.LittleEndian.PutUint64(buffer[n:], w)
			hits := ((w ^ ones*'\\') - ones) &^ w & highs
			if hits == 0 {
				i, n = i+8, n+8
				continue
			}
			plain := bits.TrailingZeros64(hits) / 8
			i, n = i+plain, n+plain
		}
		switch {
		case s[i] != '\\':
			buffer[n] = s[i]
			i, n = i+1, n+1
		case s[i+1] != 'u':
			for ; n < len(buffer) && i+1 < len(s) && s[i] == '\\' && s[i+1] != 'u'; i, n = i+2, n+1 {
				buffer[n] = unescaped[s[i+1]]
			}
		default:
			r, size := unicodeEscape(s[i:])
			i, n = i+size, n+utf8.EncodeRune(buffer[n:], r)
		}
	}
	out.Write(buffer[:n])
	return out.String()
}

// unescaped maps the byte after a backslash to the byte it stands for, or to 0.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unicodeEscape reads one \u escape, or two that make a surrogate pair.
func unicodeEscape(s string) (r rune, size int) {
	const one = len(`\u0000`)
	r = hex4(s[2:])
	if utf16.IsSurrogate(r) && strings.HasPrefix(s[one:], `\u`) {
		if pair := utf16.DecodeRune(r, hex4(s[one+2:])); pair != utf8.RuneError {
			return pair, 2 * one
		}
	}
	return r, one
}

// hex4 reads the four hexadecimal digits that s starts with, or returns -1.
func hex4(s string) rune {
	if len(s) < 4 {
		return -1
	}
	var r rune
	for i := range 4 {
		switch c, lower := s[i], s[i]|0x20; {
		case isDigit(c):
			r = r<<4 | rune(c-'0')
		case 'a' <= lower && lower <= 'f':
			r = r<<4 | rune(lower-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// validUTF8 replaces each invalid byte, where strings.ToValidUTF8 would replace
// each run, so as to agree with encoding/json.
func validUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}
