package transport_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/contextmgr"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestRefusedRecallStepsAreLeftOut(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newDefaultRig(t, transport.Config{Budget: 8000})
		a := r.reader(api, stream)
		r.bury(a)
		both := strict.Reply{Thinking: "Hm.", Text: "Both.", Calls: []strict.Call{recallKey, readPage}}
		a.AddResult(r.step(a, calling("Looking.", recallKey), both).Calls[0], "A page.")
		r.refuse(func(body string) string {
			if strings.Contains(body, `"recall"`) {
				return "No such tool."
			}
			return ""
		})
		assert.Equal(t, 2, r.calls(func() { r.step(a) }))
		assert.Equal(t, 1, r.calls(func() { r.say(a, "Thanks.") }))
		for _, text := range []string{"Looking.", "Both.", "A page."} {
			assert.Contains(t, r.last(), text)
		}
		assert.NotContains(t, r.last(), hiddenFact)
		assert.Empty(t, r.provider.Violations())
	})
}

func TestACredentialEchoedAfterARecallIsNotReported(t *testing.T) {
	const secret = "sk-open-sesame"
	var report transport.Report
	r := newDefaultRig(t, transport.Config{Budget: 8000, OnRequest: func(_ context.Context, got transport.Report) { report = got }})
	a := r.reader(strict.OpenAIChat, true)
	a.Header.Set("Authorization", "Bearer "+secret)
	r.bury(a)
	r.script = []strict.Reply{calling("Looking.", recallKey), {Status: http.StatusUnauthorized, Body: `{"error":{"message":"Bad key ` + secret + `"}}`}}
	_, err := a.Send(t.Context())
	require.Error(t, err)
	assert.EqualError(t, report.Err, "Bad key [credential]")
}

func TestARecallIsAnsweredThoughTheStoreHasJustFailed(t *testing.T) {
	for _, stream := range []bool{false, true} {
		faulty := &faultyStore{Store: openStore(t)}
		r := newDefaultRig(t, transport.Config{Budget: 8000, Store: faulty, FailOpen: true})
		a := r.reader(strict.OpenAIChat, stream)
		r.bury(a)
		scripted := r.provider.Reply
		r.provider.Reply = func(req strict.Request) strict.Reply {
			faulty.fault = errors.New("down")
			return scripted(req)
		}
		r.step(a, calling("Looking.", recallKey), calling("Found."))
		assert.Contains(t, r.last(), hiddenFact)
		assert.Equal(t, 1, r.count(transport.EventFailedOpen))
		r.requireUntroubled()
	}
}

func TestAModelThatOnlyRecallsIsToldToAnswer(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newDefaultRig(t, transport.Config{Budget: 8000})
		a := r.reader(api, stream)
		r.bury(a)
		five := slices.Repeat([]strict.Reply{calling("", recallKey)}, 5)
		r.script = append(slices.Clone(five), five...)
		assert.Equal(t, 6, r.calls(func() {
			_, err := a.Send(t.Context())
			assert.ErrorContains(t, err, "used up its recalls")
		}))

		assert.Equal(t, "Done.", r.step(a, append(five, calling("Done."))...).Text)
		requests := r.provider.Requests()
		assert.Contains(t, string(requests[len(requests)-2].Body), "no more recalls; answer now")
		assert.NotContains(t, historyOf(t, r.last()), `"recall"`, "nothing is left to imitate")
		assert.Equal(t, 1, strings.Count(r.last(), hiddenFact), "what it found is quoted, once")
		r.say(a, "Thanks.")
		assert.Len(t, r.keys(), 1)
		r.requireUntroubled()
	})
}

func TestALaterRoundThatCannotBeReadIsABadGateway(t *testing.T) {
	for _, first := range []strict.Reply{calling("Looking.", recallKey), {Text: suggest(3)}} {
		for _, body := range []string{"", "<html>"} {
			var r *rig
			goodReplies := 1000
			r = newDefaultRig(t, transport.Config{Budget: 8000, Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
				if goodReplies--; goodReplies < 0 {
					return respond(http.StatusOK, "application/json", body), nil
				}
				return r.provider.RoundTrip(req)
			})})
			a := r.reader(strict.OpenAIChat, false)
			r.bury(a)
			r.step(a)
			a.AddUser("Go on.")
			r.script, goodReplies = []strict.Reply{first}, 1
			_, err := a.Send(t.Context())
			assert.ErrorContains(t, err, "status 502")
		}
	}
}

func TestARequestThatCannotBeSentAgainAfterARecallIsAnOverflow(t *testing.T) {
	for _, stream := range []bool{false, true} {
		var report transport.Report
		r := newDefaultRig(t, transport.Config{Budget: 8000, OnRequest: func(_ context.Context, got transport.Report) { report = got }})
		a := r.reader(strict.OpenAIChat, stream)
		r.bury(a)
		scripted := r.provider.Reply
		r.provider.Reply = func(req strict.Request) strict.Reply {
			reply := scripted(req)
			if len(reply.Calls) > 0 {
				r.inConversation(func(conv *contextmgr.Conversation) {
					require.NoError(t, conv.SetSettings(contextmgr.Settings{Budget: 20}))
				})
			}
			return reply
		}
		r.script = []strict.Reply{{Status: http.StatusRequestEntityTooLarge, Body: "{}"}, calling("Looking.", recallKey)}
		_, err := a.Send(t.Context())
		assert.ErrorContains(t, err, "context_length_exceeded")
		assert.ErrorContains(t, report.Err, "too large to send")
		assert.Equal(t, 1, r.count(contextmgr.EventRecalled))
	}
}
