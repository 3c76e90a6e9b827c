package main

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genai"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestALongStreamOutlivesARecallAndARestart(t *testing.T) {
	provider := &strict.Provider{JoinModelTurns: true, ChunkRunes: 60}
	scripted.Restart(t, provider, transport.Config{}, func(ctx context.Context, managed *http.Client) (text string, err error) {
		client, err := genai.NewClient(ctx, &genai.ClientConfig{HTTPClient: managed})
		require.NoError(t, err)
		chat, err := client.Chats.Create(ctx, "gemini-3-flash-preview", &genai.GenerateContentConfig{
			SystemInstruction: genai.NewContentFromText(logbook.System, genai.RoleUser),
			Tools:             []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: logbook.Tool}}}},
		}, nil)
		for next := []*genai.Part{genai.NewPartFromText(logbook.Task)}; err == nil && len(next) > 0; {
			text, next, err = ask(ctx, chat, next)
		}
		return text, err
	})
}
