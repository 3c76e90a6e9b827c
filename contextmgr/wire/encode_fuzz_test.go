package wire_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func FuzzParseAndEncode(f *testing.F) {
	for _, body := range richBodies {
		f.Add(body, uint64(1))
	}
	f.Add(`{"input":"hi","instructions":"s","contents":{"parts":{"text":"hi"}}}`, uint64(33))
	f.Fuzz(func(t *testing.T, body string, seed uint64) {
		for api := range richBodies {
			checkEditable(t, api, body, seed)
		}
	})
}

// A fuzzer's changes to bytes seldom give valid JSON of the wrong shape.
func TestEveryValueOfTheWrongShape(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	for api, body := range richBodies {
		root, err := rawjson.Parse(body)
		require.NoError(t, err)
		var visit func(v rawjson.Value)
		visit = func(v rawjson.Value) {
			for _, raw := range []string{"", "null", "7", `""`, `"x"`, "[]", "{}", `["x",{},[]]`, "[" + v.Raw() + "," + v.Raw() + "]"} {
				var patch rawjson.Patch
				if patch.Replace(v, raw); raw == "" {
					patch.Remove(v)
				}
				start, _ := v.Span()
				for seed := range 2 {
					checkEditable(t, api, patch.Apply(root), uint64(start+seed))
				}
			}
			for _, member := range v.Members() {
				visit(member)
			}
			for _, element := range v.Elements() {
				visit(element)
			}
		}
		visit(root)
	}
}

// checkEditable requires that a body which can be read can be edited and read again.
func checkEditable(t *testing.T, api wire.API, body string, seed uint64) {
	r, err := wire.ParseRequest(api, []byte(body))
	if err != nil {
		return
	}
	require.Equal(t, body, encodeView(t, r, r.Messages...))
	r.Alternate = true
	view := randomView(r.Messages, rand.New(rand.NewPCG(seed, 0)))
	written := encodeView(t, r, view...)
	require.Equal(t, written, encodeView(t, r, view...))
	_, err = wire.ParseRequest(api, []byte(written))
	require.NoError(t, err, "%s\nbecame\n%s", body, written)
}

// randomView makes the edits that a Conversation can, with no care for sense.
func randomView(msgs []contextmgr.Message, random *rand.Rand) (view []contextmgr.Message) {
	for _, m := range msgs {
		at := random.IntN(len(m.Parts) + 1)
		switch choice := random.IntN(7); {
		case choice == 0:
			continue
		case choice == 1:
			m = contextmgr.User("summary")
		case at == len(m.Parts):
		case choice == 2 && m.Parts[at].Kind != contextmgr.PartToolResult:
			m = withoutPart(m, at)
		case choice == 3 && editable(m.Parts[at]):
			m = withText(m, at, "stub")
		case editable(m.Parts[at]):
			m = withText(m, at, sampleTag+m.Parts[at].Text)
		}
		if random.IntN(3) == 0 {
			m = withAdded(m, "more")
		}
		view = append(view, m)
	}
	return view
}
