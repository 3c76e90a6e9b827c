package transport_test

import (
	"io"
	"net/http"
	"net/http/httptrace"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestAPostIsNeverSentTwiceInSilence(t *testing.T) {
	for name, c := range map[string]struct {
		reused bool
		lasts  time.Duration
		sent   int
	}{
		"a kept connection was closed already": {true, 0, 2},
		"the server had time to act":           {true, 5 * time.Second, 1},
		"a new connection":                     {false, 0, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			sent := 0
			r := newRig(t, transport.Config{Budget: 9000, Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
				sent++
				if trace := httptrace.ContextClientTrace(req.Context()); trace != nil {
					trace.GotConn(httptrace.GotConnInfo{Reused: c.reused})
					trace.WroteRequest(httptrace.WroteRequestInfo{})
				}
				time.Sleep(c.lasts)
				return nil, io.EOF
			})})
			_, err := r.agent(strict.OpenAIChat, false).Say(t.Context(), "Hello.")
			assert.ErrorIs(t, err, io.EOF, name)
			assert.Equal(t, c.sent, sent, name)
			assert.Equal(t, sent-1, r.count(transport.EventRetried), name)
		})
	}
}
