package bpe

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// eachIndex reads the tables from disk, since package tables imports this one.
func eachIndex(t *testing.T, test func(t *testing.T, x *index, data []byte)) {
	for _, name := range []string{"o200k", "cl100k"} {
		t.Run(name, func(t *testing.T) {
			tokens, err := os.ReadFile("tables/" + name + ".tokens")
			require.NoError(t, err)
			data, err := os.ReadFile("tables/" + name + ".index")
			require.NoError(t, err)
			var x index
			x.open(string(tokens), string(data))
			test(t, &x, data)
		})
	}
}

func TestIndexesAreUpToDate(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: building an index takes seconds")
	}
	eachIndex(t, func(t *testing.T, x *index, data []byte) {
		built, err := BuildIndex(x.tokens)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(data, built), "run go generate in tables")
	})
}

func TestEveryTokenIsFoundWholeAndByMerging(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	eachIndex(t, func(t *testing.T, x *index, _ []byte) {
		s := newScratch(256)
		for _, token := range Ranked(x.tokens) {
			if len(token) > 1 && !x.isToken(token) {
				require.Failf(t, "not found", "%q", token)
			}
			if x.merge([]byte(token), s, 0) != 1 {
				require.Failf(t, "not merged", "%q", token)
			}
			if x.isToken(token + "\x00\xfe") {
				require.Failf(t, "found with a suffix", "%q", token)
			}
		}
	})
}

// A token that starts or ends within a character can take bytes from one that
// would otherwise have become a token of its own.
func TestWholeCharactersYieldToRivals(t *testing.T) {
	eachIndex(t, func(t *testing.T, x *index, _ []byte) {
		byStart, byEnd := map[string][]string{}, map[string][]string{}
		for _, token := range Ranked(x.tokens) {
			if utf8.ValidString(token) && utf8.RuneCountInString(token) == 1 {
				for cut := 1; cut < len(token); cut++ {
					byStart[token[:cut]] = append(byStart[token[:cut]], token[cut:])
					byEnd[token[cut:]] = append(byEnd[token[cut:]], token[:cut])
				}
			}
		}
		byStart[""], byEnd[""] = []string{""}, []string{""}
		byBytes := *x // It takes no character for a token.
		byBytes.characters = string(appendNumbers(nil, slices.Repeat([]uint32{noToken}, tabledCharacters)))
		pieces, s := 0, newScratch(256)
		for _, token := range Ranked(x.tokens) {
			first, last := 0, len(token)
			for first < last && !utf8.RuneStart(token[first]) {
				first++
			}
			for first < last && !utf8.ValidString(token[first:last]) {
				last--
			}
			if last-first == len(token) {
				continue
			}
			for _, before := range byEnd[token[:first]] {
				for _, after := range byStart[token[last:]] {
					piece := before + token + after
					if !x.isToken(piece) {
						require.Equal(t, byBytes.merge([]byte(piece), s, 0), x.merge([]byte(piece), s, 2), "%+q", piece)
						pieces++
					}
				}
			}
		}
		assert.Greater(t, pieces, 1000)
	})
}

func TestWindowSizeNeverChangesTheCount(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	eachIndex(t, func(t *testing.T, x *index, _ []byte) {
		random := rand.New(rand.NewPCG(1, 2))
		alphabets := []string{"a", " ", "-", "ab", " \n", "etaoin", "的一是不", "\xff😀"}
		slid, abandoned := 0, 0
		for range 400 {
			characters := strings.Split(alphabets[random.IntN(len(alphabets))], "")
			var text strings.Builder
			for range 100 + random.IntN(500) {
				text.WriteString(characters[random.IntN(len(characters))])
			}
			piece := text.String()
			want := x.merge([]byte(string([]rune(piece))), newScratch(3*len(piece)), 0)
			require.Equal(t, want, x.countLong(piece), "%+q", piece)
			size := 8 + random.IntN(64)
			if got, ok := x.countSliding(piece, make([]byte, 0, size), newScratch(size)); ok {
				require.Equal(t, want, got, "window %d on %+q", size, piece)
				slid++
			} else {
				abandoned++
			}
		}
		assert.Greater(t, slid, 50)
		assert.Greater(t, abandoned, 50)
	})
}

func TestBuildIndexRefusesWhatItCannotCountExactly(t *testing.T) {
	var allBytes []byte
	for b := range 256 {
		allBytes = append(allBytes, 1, byte(b))
	}
	for vocabulary, want := range map[string]string{
		"\x01a": "byte 0x00 is not a token that ranks among the first",
		strings.Repeat("\x00", noToken) + "\x01a": "rank 262143 is over the limit of 262142",
		strings.Repeat("\x00", offsetMask+1):      "the vocabulary has 16777216 bytes, over the limit of 16777215",
		string(allBytes) + "\x03abc":              `merging the bytes of token "abc" does not make it`,
		string(allBytes) + "\x03abc\x02ab":        `token "abc" ranks before a token that it is made from`,
	} {
		_, err := BuildIndex(vocabulary)
		assert.EqualError(t, err, want)
	}
}

func TestClassesAreThoseOfUnicode16(t *testing.T) {
	for r, want := range map[rune]Class{
		'a': Lower, 'Z': Upper, 'ǅ': Upper, '中': Caseless, '\u0301': Mark, '½': Number,
		'\r': Newline, '\u0085': Space, '\x1c': Symbol, utf8.RuneError: Symbol, utf8.MaxRune: Symbol,
		0x2ebf0: Caseless, // new in 15.1
		0x1c89:  Upper,    // new in 16
		0x10d40: Number,   // new in 16
		0x323b0: Symbol,   // not assigned until 17
	} {
		assert.Equal(t, want, ClassOf(r), "%U", r)
	}
}

func newScratch(size int) scratch { return scratch{make([]part, size), make([]uint64, 2*size)} }
