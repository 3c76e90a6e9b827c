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

// QuoteIfAny is [Quote] for a member that [NewObject] should skip if the text is empty.
func QuoteIfAny(text string) string {
	if text == "" {
		return ""
	}
	return Quote(text)
}

// ArrayIfAny is the same for [NewArray].
func ArrayIfAny(raws []string) string {
	if len(raws) == 0 {
		return ""
	}
	return NewArray(raws)
}

// NewArray writes an array of raw values.
func NewArray(raws []string) string {
	pieces := append(make([]string, 0, 16), "[")
	for i, raw := range raws {
		if i > 0 {
			pieces = append(pieces, ",")
		}
		pieces = append(pieces, raw)
	}
	return strings.Join(append(pieces, "]"), "") // one copy
}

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

// decodeRun decodes the inside of a string for as long as that is simple: up to a
// rarer escape, the closing quote, an error, or nearly the end of either side. Code
// has an escape every few bytes, so it copies a word at a time and makes no call.
func decodeRun(dst []byte, s string) (read, written int) {
	var i, n uint
	for i+2*wordBytes <= uint(len(s)) && n+2*wordBytes <= uint(len(dst)) {
		in, out := s[i:i+2*wordBytes], (*[2 * wordBytes]byte)(dst[n:n+2*wordBytes])
		w := word(in)
		binary.LittleEndian.PutUint64(out[:], w)
		hits := specials(w)
		if hits == 0 {
			i, n = i+wordBytes, n+wordBytes
			continue
		}
		at := uint(bits.TrailingZeros64(hits)) / 8 % wordBytes
		i, n = i+at, n+at
		if in[at] != '\\' {
			break
		}
		if c := unescaped[in[at+1]]; c != 0 {
			out[at], i, n = c, i+2, n+1
			if c = unescaped[in[at+3]]; in[at+2] == '\\' && c != 0 {
				out[at+1], i, n = c, i+2, n+1
			}
		} else if r := hex4(in[at+2 : at+6]); in[at+1] == 'u' && uint32(r) < utf8.RuneSelf {
			out[at], i, n = byte(r), i+6, n+1
		} else {
			break
		}
	}
	return int(i), int(n)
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

// hex4 reads the four hexadecimal digits that s starts with, or is negative.
func hex4(s string) rune {
	if len(s) < 4 {
		return -1
	}
	return rune(hexDigit[s[0]])<<12 | rune(hexDigit[s[1]])<<8 | rune(hexDigit[s[2]])<<4 | rune(hexDigit[s[3]])
}

// hexDigit maps a byte to its value as a digit, or to -1.
var hexDigit = func() (values [256]int8) {
	for c := range values {
		values[c] = int8(max(strings.IndexByte("0123456789abcdef", byte(c)), strings.IndexByte("0123456789ABCDEF", byte(c))))
	}
	return values
}()

// validUTF8 replaces each invalid byte, where strings.ToValidUTF8 would replace
// each run, so as to agree with encoding/json.
func validUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}
