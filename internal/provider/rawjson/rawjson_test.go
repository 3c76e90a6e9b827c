package rawjson_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

func mustParse(t *testing.T, text string) rawjson.Value {
	t.Helper()
	v, err := rawjson.Parse(text)
	require.NoError(t, err)
	return v
}

func TestErrorsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		``:           "expected a value, found the end of the JSON at byte 0",
		`{"a":1,}`:   "expected a key in double quotes, found '}' at byte 7",
		`[1 2]`:      "expected ',' or ']', found '2' at byte 3",
		"\"a\nb\"":   `expected a closing quote or an escape, found '\n' at byte 2`,
		`"\x"`:       "expected an escape after the backslash, found 'x' at byte 2",
		`{"a":1} {}`: "expected nothing after the value, found '{' at byte 8",
	} {
		_, err := rawjson.Parse(text)
		assert.EqualError(t, err, want)
	}
}

func TestDepthLimit(t *testing.T) {
	mustParse(t, strings.Repeat("[", 200)+strings.Repeat("]", 200))
	_, err := rawjson.Parse(strings.Repeat("[", 1_000_000))
	assert.Equal(t, &rawjson.SyntaxError{Offset: 200, Reason: "JSON is nested more than 200 deep", TooDeep: true}, err)
}

func TestLookups(t *testing.T) {
	v := mustParse(t, `{"a":1,"\u0061":{"b":[true,2e3,1e999]},"n":null}`)
	list := v.Get("a", "b")
	assert.Equal(t, 3, list.Len())
	assert.True(t, list.Index(0).Bool())
	assert.Equal(t, 2000, list.Index(1).Int())
	assert.Equal(t, math.MaxInt32, list.Index(2).Int())
	assert.False(t, v.Get("n").Present())
	assert.Equal(t, rawjson.Missing, v.Get("x", "y").Index(3).Kind())
}

func TestCanonical(t *testing.T) {
	v := mustParse(t, `{ "b": ["\u003c\/\n", 12345678901234567890], "\u0061": {"z":1, "y":null} }`)
	assert.Equal(t, `{"a":{"y":null,"z":1},"b":["</\n",12345678901234567890]}`, v.Canonical())
}

func TestPatchKeepsOtherBytes(t *testing.T) {
	v := mustParse(t, `{ "a" : 1.50, "s": "\u00e9", "l": [ 1, 2 ] }`)
	var p rawjson.Patch
	p.Set(v, "z", "null")
	p.Prefix(v.Get("s"), "<\n")
	p.Suffix(v.Get("s"), `"`)
	p.Remove(v.Get("l").Index(0))
	p.Append(v.Get("l"), "3")
	assert.Equal(t, `{ "a" : 1.50, "s": "<\n\u00e9\"", "l": [ 2,3 ],"z":null }`, p.Apply(v))
	assert.Equal(t, `[ 2,3 ]`, p.Apply(v.Get("l")))
}

func TestPrependKeepsOtherBytes(t *testing.T) {
	v := mustParse(t, `[ { "a": "x" }, { }, { "b": 1 } ]`)
	var p rawjson.Patch
	for _, object := range v.Elements() {
		p.Prepend(object, `"k":0`)
	}
	p.Prefix(v.Index(0).Get("a"), "<")
	p.Delete(v.Index(2), "b")
	assert.Equal(t, `[ {"k":0, "a": "<x" }, {"k":0 }, {"k":0 } ]`, p.Apply(v))
}

// Strings are read a word at a time, so each pair of pieces is tried at every
// offset from the start and from the end.
func TestEscapesAtEveryOffset(t *testing.T) {
	pieces := []string{"", "é", "\xff", "\n", `"`, `\`, `\n`, `\\`, `\"`, `\x`, `\u003C`, `\u00e9`, `\u00g0`, `\ud83d`, `\ude42`}
	for _, first := range pieces {
		for _, second := range pieces {
			for offset := range 20 * 20 {
				text := `"\t` + strings.Repeat("a", offset/20) + first + second + strings.Repeat("b", offset%20) + `"`
				var want string
				wantErr := json.Unmarshal([]byte(text), &want)
				if v, err := rawjson.Parse(text); (err == nil) != (wantErr == nil) || v.Str() != want {
					t.Fatalf("%q gives %q and %v, want %q and %v", text, v.Str(), err, want, wantErr)
				}
			}
		}
	}
}

func TestLongTextsReadBack(t *testing.T) {
	long := strings.Repeat("é\n<🙂> \"some words\"\t\x01", 20_000)
	texts := []string{long, "a\nb", long[2:]}
	written, err := json.Marshal(texts)
	require.NoError(t, err)
	list := mustParse(t, string(written))
	for i, want := range texts {
		assert.True(t, want == list.Index(i).Str(), "text %d", i)
	}
}

// mutate makes random changes, if given a source of them, and returns what the
// patched value should decode to.
func mutate(v rawjson.Value, p *rawjson.Patch, random *rand.Rand) any {
	chance := func() bool { return random != nil && random.IntN(4) == 0 }
	switch v.Kind() {
	case rawjson.Object:
		members := map[string]any{}
		for key, member := range v.Members() {
			if chance() {
				p.Remove(member)
			} else {
				members[string([]rune(key))] = mutate(member, p, random)
			}
		}
		if v.Get("new").Kind() == rawjson.Missing && chance() {
			p.Set(v, "new", "true")
			members["new"] = true
		}
		if v.Get("first").Kind() == rawjson.Missing && chance() {
			p.Prepend(v, `"first":false`)
			members["first"] = false
		}
		return members
	case rawjson.Array:
		elements := []any{}
		for _, element := range v.Elements() {
			if chance() {
				p.InsertBefore(element, "null")
				elements = append(elements, nil)
			}
			if chance() {
				p.Remove(element)
			} else {
				elements = append(elements, mutate(element, p, random))
			}
		}
		if chance() {
			p.Append(v, "false")
			elements = append(elements, false)
		}
		return elements
	case rawjson.String:
		if chance() {
			p.Prefix(v, "\x01\"")
			return "\x01\"" + v.Str()
		}
		return v.Str()
	case rawjson.Number:
		return json.Number(v.Raw())
	case rawjson.Bool:
		return v.Bool()
	}
	return nil
}

func decode(t *testing.T, text string) (v any) {
	t.Helper()
	require.True(t, json.Valid([]byte(text)), text)
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&v))
	return v
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		` { "a" : [ 1, -0.5e+3, {}, [ ], null ], "b,c": {"d": true, "e":"x"} } `, `[01]`, `[1,]`, `-`, `[[],{"":[0]}]`,
		`"\ud83d\ude42 \ud83d \ude42\u0041 é \/\b\f\n\r\t\\"`, "\"long enough \xff\xfe for a word\x7f\"", `"\u12"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, string([]rune(text)), decode(t, rawjson.Quote(text)))
		v, err := rawjson.Parse(text)
		if syntax, ok := errors.AsType[*rawjson.SyntaxError](err); ok {
			require.LessOrEqual(t, syntax.Offset, len(text))
			require.True(t, syntax.TooDeep || !json.Valid([]byte(text)))
			return
		}
		require.Equal(t, decode(t, text), mutate(v, nil, nil))
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, []byte(text)))
		require.Equal(t, compact.String(), v.Compact())
		require.Equal(t, decode(t, text), decode(t, v.Canonical()))
		for seed := range uint64(4) {
			var p rawjson.Patch
			want := mutate(v, &p, rand.New(rand.NewPCG(seed, uint64(len(text)))))
			require.Equal(t, want, decode(t, p.Apply(v)))
		}
	})
}
