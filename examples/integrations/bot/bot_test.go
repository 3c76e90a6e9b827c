package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const annSecret, bobSecret = "ZX-7741-ANN", "QK-2209-BOB"

var secrets = regexp.MustCompile(annSecret + "|" + bobSecret)

// team is a bot, its folder and a strict fake provider with a scripted model.
type team struct {
	*bot
	t        *testing.T
	dir      string
	provider *strict.Provider
}

func newTeam(t *testing.T, script func(strict.Request) strict.Reply) *team {
	team := &team{t: t, dir: t.TempDir(), provider: &strict.Provider{Window: logbook.Budget, Reply: script}}
	server := httptest.NewServer(team.provider)
	t.Cleanup(func() {
		server.Close()
		assert.Empty(t, team.provider.Violations())
	})
	scripted.PointSDKsAt(t, server.URL)
	team.restart()
	return team
}

func (team *team) restart() {
	if team.bot != nil {
		require.NoError(team.t, team.channels.Close(team.t.Context()))
	}
	var err error
	team.bot, err = openBot(openai.NewClient(), team.dir)
	require.NoError(team.t, err)
}

func (team *team) say(channel, speaker, text string) post {
	p := post{rand.Text(), channel, speaker, text}
	assert.NoError(team.t, team.hear(team.t.Context(), p))
	return p
}

func (team *team) ask(channel, speaker, text string) (shown string) {
	require.NoError(team.t, team.answer(team.t.Context(), team.say(channel, speaker, text), func(s string) { shown += s }))
	return shown
}

func (team *team) stored() (all string) {
	folder := os.DirFS(team.dir)
	require.NoError(team.t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		all += string(data)
		return err
	}))
	return all
}

func (team *team) lastBody() string {
	requests := team.provider.Requests()
	return string(requests[len(requests)-1].Body)
}

type sentMessage struct{ Role, Name, Content string }

func sent(t *testing.T, body string) []sentMessage {
	var request struct{ Messages []sentMessage }
	assert.NoError(t, json.Unmarshal([]byte(body), &request))
	return request.Messages
}

// secretsIn repeats each secret that text holds, once.
func secretsIn(text string) (found string) {
	for _, secret := range secrets.FindAllString(text, -1) {
		if !strings.Contains(found, secret) {
			found += " " + secret
		}
	}
	return found
}

func TestToolLoopPastTheBudget(t *testing.T) {
	provider := &strict.Provider{}
	scripted.Run(t, provider, func(ctx context.Context) (string, error) {
		var output, notices strings.Builder
		err := run(ctx, t.TempDir(), strings.NewReader("ops ann: @bot "+logbook.Task), log.New(&notices, "", 0), &output)
		assert.Empty(t, notices.String())
		return strings.ReplaceAll(output.String(), scripted.Commentary, ""), err
	})
	assert.Empty(t, provider.Violations())
	for _, r := range provider.Requests() {
		assert.True(t, r.Stream)
		assert.NotRegexp(t, `"(audio|function_call|custom|refusal|annotations)":|"tool_calls":null`, string(r.Body))
	}
}

func TestForgetMe(t *testing.T) {
	// The scripted model spreads what it reads: into summaries, its reply to the
	// speaker, and the output of the recall tool.
	team := newTeam(t, func(r strict.Request) strict.Reply {
		messages := sent(t, string(r.Body))
		switch last := messages[len(messages)-1]; {
		case r.Summary:
			return strict.Reply{Text: "Badges so far:" + secretsIn(string(r.Body))}
		case last.Role == "user" && strings.Contains(last.Content, "Look up"):
			return strict.Reply{Calls: []strict.Call{{Name: "recall", Arguments: `{"query":"badge"}`}}}
		case last.Role == "user":
			return strict.Reply{Text: "Noted" + secretsIn(last.Content)}
		}
		return strict.Reply{Text: "Found."}
	})
	channels := []string{"ops", "lunch"}
	chatter := func(channel string) {
		for i := range 12 {
			team.ask(channel, "cy", strings.Repeat(fmt.Sprintf("Remark %d is about the weather today. ", i), 40))
		}
		team.ask(channel, "bob", "Look up the badges.")
	}
	for _, channel := range channels {
		team.ask(channel, "cy", "Hello.")
		assert.Equal(t, "Noted "+annSecret, team.ask(channel, "ann", "My badge is "+annSecret+strings.Repeat(", as I said before", 40)))
		team.say(channel, "bob", "My badge is "+bobSecret)
		chatter(channel)
		require.Contains(t, team.lastBody(), "Badges so far: "+annSecret)
		messages := sent(t, team.lastBody())
		require.Contains(t, messages[len(messages)-1].Content, annSecret, "recall must have quoted it")
	}
	team.restart()
	require.Contains(t, team.stored(), annSecret)

	require.NoError(t, team.forget(t.Context(), "ann"))
	before := len(team.provider.Requests())
	for range 2 {
		assert.NotRegexp(t, annSecret+`|as I said|"ann"`, team.stored())
		for _, channel := range channels {
			chatter(channel)
			assert.Contains(t, team.lastBody(), bobSecret)
		}
		team.restart()
	}
	summaries := 0
	for _, r := range team.provider.Requests()[before:] {
		assert.NotRegexp(t, annSecret+`|as I said|\bann\b`, string(r.Body))
		if r.Summary {
			summaries++
		}
	}
	assert.Positive(t, summaries)
}

func TestReplyLandsAfterTheViewThatItAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		first strict.Reply
		want  []string
	}{
		"text": {strict.Reply{Text: "Yes."}, []string{"user ann", "assistant ", "user bob", "user cy"}},
		"call": {
			strict.Reply{Text: "Yes.", Calls: []strict.Call{{Name: logbook.Tool, Arguments: `{"page":9}`}}},
			[]string{"user ann", "assistant ", "tool ", "user bob", "assistant ", "user cy"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var team *team
			team = newTeam(t, func(r strict.Request) strict.Reply {
				if r.Number > 1 {
					return strict.Reply{Text: "No."}
				}
				team.say("ops", "bob", "Shall I shut it down?")
				return c.first
			})
			team.ask("ops", "ann", "Is the pump running?")
			team.restart()
			team.ask("ops", "cy", "What did I miss?")

			messages := sent(t, team.lastBody())[1:]
			var order []string
			for _, m := range messages {
				order = append(order, m.Role+" "+m.Name)
			}
			require.Equal(t, c.want, order)
			assert.Contains(t, messages[1].Content, "Yes.")
		})
	}
}

func TestForgetMeWhileTheModelWrites(t *testing.T) {
	// The reply to Ann goes with her post. Of that to Bob, the prune block goes.
	for asker, reply := range map[string]string{
		"ann": "Badges: %s",
		"bob": `One.<prune_suggestions><context_summary>%s</context_summary><suggestion id="msg:003" confidence="0.99" reason="old"/></prune_suggestions>`,
	} {
		t.Run(asker, func(t *testing.T) {
			var team *team
			team = newTeam(t, func(r strict.Request) strict.Reply {
				if r.Number == 1 {
					return strict.Reply{Text: strings.Repeat("Welcome. ", 200)}
				}
				assert.NoError(t, team.forget(t.Context(), "ann"))
				return strict.Reply{Text: strings.Replace(reply, "%s", secretsIn(string(r.Body)), 1)}
			})
			team.ask("ops", "bob", "Hello.")
			team.say("ops", "ann", "My badge is "+annSecret)
			team.ask("ops", asker, "Count the badges.")
			assert.Len(t, team.provider.Requests(), 2)
			assert.NotContains(t, team.stored(), annSecret)
		})
	}
}

func TestPostsFromStandardInput(t *testing.T) {
	team := newTeam(t, nil)
	var output, notices strings.Builder
	input := "ops ann: " + annSecret + "\nnonsense\nlunch bob: " + bobSecret + "\nlunch ann: Forget me\n"
	require.NoError(t, run(t.Context(), team.dir, strings.NewReader(input), log.New(&notices, "", 0), &output))
	assert.Equal(t, "I have forgotten ann.\n", output.String())
	assert.Contains(t, notices.String(), "CHANNEL SPEAKER: TEXT")
	assert.Equal(t, " "+bobSecret, secretsIn(team.stored()))
	assert.Empty(t, team.provider.Requests())
}

func TestFailedReplyIsNotKept(t *testing.T) {
	for want, reply := range map[string]strict.Reply{
		"401":     {Status: 401, Body: `{"error":{"message":"bad key"}}`},
		"cut off": {Cut: true, Calls: []strict.Call{{Name: logbook.Tool, Arguments: `{"pa`}}},
	} {
		team := newTeam(t, func(strict.Request) strict.Reply { return reply })
		assert.ErrorContains(t, team.answer(t.Context(), team.say("ops", "ann", "Hello?"), func(string) {}), want)
		assert.NoError(t, team.channels.Read(t.Context(), "ops", func(conv *contextmgr.Conversation) error {
			assert.Empty(t, conv.Find(func(m contextmgr.Message) bool { return m.Role == contextmgr.RoleAssistant }))
			return nil
		}))
	}
}
