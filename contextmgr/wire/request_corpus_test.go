package wire_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/internal/view/markup"
)

// tagger makes a Conversation add instructions and tags, and prunes nothing.
type tagger struct{}

func (tagger) Instructions(int, int) string { return "Messages are tagged." }
func (tagger) Strip(reply string) string    { return reply }
func (tagger) Propose(string, []contextmgr.Message) contextmgr.Proposal {
	return contextmgr.Proposal{}
}

func newTagging(t *testing.T, budget int) *contextmgr.Conversation {
	conv, err := contextmgr.New(contextmgr.Config{
		Budget: budget, Pruner: tagger{}, ClipRequest: true,
		Tokenizer: contextmgr.TokenizerFunc(func(text string) int { return len(text) / 4 }),
	})
	require.NoError(t, err)
	return conv
}

func TestRecordedRequestsSurviveEditing(t *testing.T) {
	for _, file := range []string{"transcripts/support", "transcripts/chat", "transcripts/coding", "usage"} {
		t.Run(file, func(t *testing.T) {
			for i, row := range corpus.Rows[corpus.Transcript](t, "corpus/"+file+".jsonl.gz") {
				if i%8 != 0 && (testing.Short() || file == "transcripts/coding" && i%4 != 0) {
					continue
				}
				api, body := wire.API(row.API), string(row.Request)
				r := parseBody(t, api, body)
				require.True(t, body == encodeView(t, r, r.Messages...), row.ID)

				view := withTags(r.Messages)
				back := parseBody(t, api, encodeView(t, r, view...)).Messages
				require.Len(t, back, len(view), row.ID)
				if strings.Contains(body, `"search_result"`) {
					// They pass their tags on, so only the text is compared.
					view, back = withoutTags(view), withoutTags(back)
				}
				for j := range view {
					require.Equal(t, view[j].Parts, back[j].Parts, row.ID)
				}
				if strict.Validate(row.API, row.Request) != nil {
					continue // Providers accept a little more than they document.
				}
				for _, divisor := range []int{2, 6, 40} {
					fitAndCheck(t, r, len(body)/divisor+1, row.ID)
				}
			}
		})
	}
}

func withoutTags(msgs []contextmgr.Message) []contextmgr.Message {
	for i := range msgs {
		for j, p := range msgs[i].Parts {
			msgs[i] = withText(msgs[i], j, markup.TrimTags(p.Text))
		}
	}
	return msgs
}

func fitAndCheck(t *testing.T, r *wire.Request, budget int, name string) {
	t.Helper()
	view, err := newTagging(t, budget).FitHistory(t.Context(), contextmgr.History{Messages: r.Messages})
	if _, tooBig := errors.AsType[*contextmgr.BudgetError](err); tooBig {
		return
	}
	require.NoError(t, err, name)
	written := encodeView(t, r, view.Messages...)
	require.NoError(t, strict.Validate(string(r.API), []byte(written)), "%s at %d", name, budget)
}

func TestRichRequestsStayValidAtEveryBudget(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	for api, body := range richBodies {
		long := strings.Repeat("and so on ", 40)
		r := parseBody(t, api, strings.NewReplacer(`"Go."`, `"`+long+`"`, `"one"`, `"`+long+`"`, `"two"`, `"`+long+`"`, `"out"`, `"`+long+`"`).Replace(body))
		for budget := 20; budget < 3000; budget += 7 {
			fitAndCheck(t, r, budget, string(api))
		}
	}
}

// Between edits, each history must start with the bytes of the one before.
func TestEncodingIsStableAsHistoryGrows(t *testing.T) {
	for api, key := range map[wire.API]string{wire.OpenAIChat: "messages", wire.OpenAIResponses: "input", wire.Anthropic: "messages", wire.Gemini: "contents"} {
		whole := parseBody(t, api, string(toolLoop(t, api, 60_000, 8)))
		conv, previous, edits := newTagging(t, 2000), "", 0
		for end := 2; end <= len(whole.Messages); end += 2 {
			r := parseBody(t, api, encodeView(t, whole, whole.Messages[:end]...))
			view, err := conv.FitHistory(t.Context(), contextmgr.History{Messages: r.Messages})
			require.NoError(t, err)
			root, err := rawjson.Parse(encodeView(t, r, view.Messages...))
			require.NoError(t, err)
			history := strings.TrimSuffix(root.Get(key).Raw(), "]")
			if len(view.Edits) > 0 {
				edits++
			} else {
				require.True(t, strings.HasPrefix(history, previous), "%s, message %d", api, end)
			}
			previous = history
		}
		require.Positive(t, edits)
		require.Less(t, edits, len(whole.Messages)/4)
	}
}
