package transport_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

var overflowForms = []*strict.Reply{
	{Status: 500, Body: `{"error":{"code":500,"message":"Context size has been exceeded."}}`},
	{Status: 400, Body: `{"error":{"code":"1261","message":"Prompt exceeds max length"}}`},
	{Status: 413, Body: `<html><h1>413 Request Entity Too Large</h1></html>`},
	{Finish: "model_context_window_exceeded"},
}

func TestEveryFormOfOverflowIsRetriedSmaller(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for _, form := range overflowForms {
			r := newRig(t, transport.Config{})
			r.provider.Window, r.provider.Overflow = 2000, form
			a := r.agent(api, stream)
			for turn := range 25 {
				require.Equal(t, "OK.", r.say(a, prose(turn, 60)).Text, "%+v", form)
			}
			assert.NotEmpty(t, r.requests(overflowed))
			assert.Zero(t, r.count(transport.EventFellBack))
		}
	})
}

func TestTextThatStoppedAtTheWindowIsKept(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, roomy)
		assert.Equal(t, "Half", r.say(r.agent(api, stream), "Hello.", strict.Reply{Text: "Half", Finish: "model_context_window_exceeded"}).Text)
		assert.Len(t, r.provider.Requests(), 1)
	})
}

// addScreenshot adds a step whose result is an image, in Anthropic's form.
func addScreenshot(a *agenttest.Agent, number int) {
	id, data := fmt.Sprint("call_", number), base64.StdEncoding.EncodeToString([]byte(strings.Repeat(fmt.Sprintf("%03d", number), 10_000)))
	image := agenttest.Object{"type": "image", "source": agenttest.Object{"type": "base64", "media_type": "image/png", "data": data}}
	a.History = append(a.History,
		agenttest.Object{"role": "assistant", "content": []any{agenttest.Object{"type": "tool_use", "id": id, "name": "look", "input": agenttest.Object{"page": number}}}},
		agenttest.Object{"role": "user", "content": []any{agenttest.Object{"type": "tool_result", "tool_use_id": id, "content": []any{image}}}})
}

func TestTooManyBytesOrImagesSetNoLimitOnTokens(t *testing.T) {
	for i, quirks := range []strict.Quirks{{MaxBytes: 400_000}, {MaxImages: 10}} {
		r := newRig(t, transport.Config{Budget: 100_000})
		r.provider.Quirks, r.provider.Count = quirks, func(string, []byte) int { return 0 }
		a := r.agent(strict.Anthropic, i == 0)
		a.AddUser("Check every page.")
		for page := range 12 {
			addScreenshot(a, page)
		}
		_, err := a.Step(t.Context())
		require.NoError(t, err)
		assert.Contains(t, r.last(), "image/png", "the newest stay")
		long := prose(1, 20_000)
		r.say(a, long)
		assert.True(t, strings.Contains(r.last(), long))
		assert.Len(t, r.requests(overflowed), 1)
	}
}

func TestBytesThatCannotBeShedGetTheProvidersAnswer(t *testing.T) {
	r := newRig(t, roomy)
	r.provider.MaxBytes = 100
	a := r.agent(strict.Anthropic, false)
	a.System = bulky
	_, err := a.Say(t.Context(), "Hello.")
	var refusal *agenttest.StatusError
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, http.StatusRequestEntityTooLarge, refusal.Status)
	assert.Contains(t, refusal.Body, "maximum size")
}

func TestAOneShotRequestMayGoWhole(t *testing.T) {
	for name, c := range map[string]struct {
		option, reply, whole bool
		window               int
	}{
		"the budget is a hard cap": {window: 9000},
		"with the option":          {option: true, whole: true, window: 9000},
		"an unknown window":        {option: true, whole: true},
		"over the window":          {option: true, window: 1500},
		"a conversation":           {option: true, reply: true, window: 9000},
	} {
		cfg := transport.Config{Budget: 1000, PassOneShots: c.option}
		if c.window > 0 {
			cfg.Models = []tokenizer.Model{{Name: "scripted", Window: c.window}}
		}
		r := newRig(t, cfg)
		a := r.agent(strict.OpenAIChat, false)
		if c.reply {
			r.say(a, "Hello.")
			assert.Contains(t, r.last(), tagged, "what fits is managed")
		}
		a.AddUser(prose(1, 2000))
		if _, err := a.Send(t.Context()); !c.whole {
			assert.Error(t, err, name)
			assert.Equal(t, 1, r.count(transport.EventRefused), name)
		} else if assert.NoError(t, err, name) {
			assert.Equal(t, string(a.Body()), r.last(), name)
		}
	}
}

func TestNothingIsRetriedForAClientThatHasGone(t *testing.T) {
	for _, failure := range []string{"prompt is too long", "No."} {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		sent := 0
		r := newRig(t, transport.Config{Budget: 9000, Base: roundTripFunc(func(*http.Request) (*http.Response, error) {
			sent++
			cancel()
			return respond(400, "text/plain", failure), nil
		})})
		a := r.agent(strict.OpenAIChat, false)
		_, err := a.Say(ctx, "Hello.")
		require.ErrorIs(t, err, context.Canceled)
		added := r.count(contextmgr.EventMessageAdded)
		_, err = a.Say(ctx, "Anyone there?")
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, 1, sent)
		assert.Equal(t, added, r.count(contextmgr.EventMessageAdded))
	}
}

func TestARequestThatOnlyWinnowMadeTooLongGoesAsItWas(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for _, form := range append(overflowForms, nil) {
			r := newRig(t, roomy)
			a := r.agent(api, stream)
			a.AddUser(prose(1, 2000))
			r.provider.Count = func(_ string, body []byte) int { return len(strings.Fields(string(body))) * 3 / 2 }
			r.provider.Window, r.provider.Overflow = r.provider.Count(api, a.Body()), form
			for range 2 {
				reply, err := a.Send(t.Context())
				require.NoError(t, err, "%+v", form)
				assert.Equal(t, "OK.", reply.Text)
				assert.True(t, string(a.Body()) == r.last())
			}
		}
	})
}
