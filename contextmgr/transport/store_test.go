package transport_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func openStore(t *testing.T) contextmgr.Store {
	files, err := store.OpenFiles(t.TempDir())
	require.NoError(t, err)
	return files
}

func TestRestartsAndReplicasSendWhatOneProcessSends(t *testing.T) {
	for _, api := range []string{strict.OpenAIResponses, strict.Anthropic} {
		run := func(between func(*rig)) (bodies []string) {
			r := newRig(t, transport.Config{Budget: 1200, Store: openStore(t)})
			agents := []*agenttest.Agent{r.agent(api, true), r.agent(api, false)}
			for turn := range 14 {
				for n, a := range agents {
					reply := strict.Reply{Text: prose(turn, 40)}
					if turn%7 == 3 {
						reply.Text += "\n" + suggest(2*turn-1)
					}
					r.say(a, prose(turn+100*n*min(1, turn/2), 40), reply)
					between(r)
				}
			}
			require.NotEmpty(t, r.requests(isSummary))
			require.Positive(t, r.count(contextmgr.EventPruneExecuted))
			for _, req := range r.provider.Requests() {
				bodies = append(bodies, string(req.Body))
			}
			return bodies
		}
		unbroken := run(func(*rig) {})
		assert.Equal(t, unbroken, run((*rig).restart), api)

		var resting *transport.Transport
		turns := 0
		assert.Equal(t, unbroken, run(func(r *rig) {
			if turns++; turns%3 == 0 {
				if resting, r.Transport = r.Transport, resting; r.Transport == nil {
					r.restart()
				}
			}
		}), api)
	}
}

func TestCredentialsAreNeverStored(t *testing.T) {
	const secret = "sk-open-sesame"
	dir := t.TempDir()
	files, err := store.OpenFiles(dir)
	require.NoError(t, err)
	r := newRig(t, transport.Config{Budget: 1000, Store: files})
	r.provider.Reply = func(req strict.Request) strict.Reply {
		if req.Summary {
			return strict.Reply{Status: 401, Body: `{"error":{"message":"Bad key ` + secret + `"}}`}
		}
		return strict.Reply{Text: "OK."}
	}
	a := r.agent(strict.OpenAIChat, false)
	a.Header.Set("Authorization", "Bearer "+secret)
	r.chat(a, 20)
	require.Positive(t, r.count(contextmgr.EventFIFOFallback))

	var stored strings.Builder
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(os.DirFS(dir), path)
		stored.WriteString(path + string(data))
		return err
	}))
	assert.Contains(t, stored.String(), "note0")
	assert.Contains(t, fmt.Sprint(r.events), "Bad key")
	assert.NotContains(t, fmt.Sprint(r.events), secret)
	assert.NotContains(t, stored.String(), secret)
}

// fillingStore takes only so many more batches.
type fillingStore struct {
	contextmgr.Store
	room int
}

var errFull = errors.New("disk full")

func (s *fillingStore) Append(ctx context.Context, key string, batch contextmgr.Batch) error {
	if s.room--; s.room < 0 {
		return errFull
	}
	return s.Store.Append(ctx, key, batch)
}

func TestFailedWriteIsAnErrorAndTheRetryWorks(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for room := range 2 { // for the request, and for the reply
			disk := &fillingStore{openStore(t), room}
			r := newRig(t, transport.Config{Budget: 9000, Store: disk})
			a := r.agent(api, stream)
			_, err := a.Say(t.Context(), "Hello.")
			require.ErrorIs(t, err, errFull)
			_, err = a.Step(t.Context())
			require.ErrorIs(t, err, errFull)
			assert.Len(t, r.provider.Requests(), 1, "a request that cannot be stored is paid for only once")
			disk.room = 2
			_, err = a.Step(t.Context())
			require.NoError(t, err)
		}
	})
}
