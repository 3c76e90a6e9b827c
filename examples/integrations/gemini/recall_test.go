package main

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genai"

	"github.com/winnow/winnow/examples/integrations/internal/scripted"
)

func TestAChatRecordsAReplyThatSpansARecall(t *testing.T) {
	scripted.Recall(t, func(managed *http.Client, history []string) (heard scripted.Heard) {
		client, err := genai.NewClient(t.Context(), &genai.ClientConfig{HTTPClient: managed})
		require.NoError(t, err)
		var earlier []*genai.Content
		for i, text := range history[:len(history)-1] {
			earlier = append(earlier, genai.NewContentFromText(text, []genai.Role{genai.RoleUser, genai.RoleModel}[i%2]))
		}
		config := &genai.GenerateContentConfig{Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: "read"}}}}}
		chat, err := client.Chats.Create(t.Context(), "gemini-3-flash-preview", config, earlier)
		require.NoError(t, err)
		for chunk, err := range chat.SendStream(t.Context(), genai.NewPartFromText(history[len(history)-1])) {
			require.NoError(t, err)
			if chunk.UsageMetadata != nil {
				heard.InputTokens = int(chunk.UsageMetadata.PromptTokenCount)
			}
		}
		// The curated history lacks any turn that the SDK finds invalid.
		for _, content := range chat.History(true)[len(history):] {
			for _, part := range content.Parts {
				if part.FunctionCall != nil {
					heard.Calls = append(heard.Calls, part.FunctionCall.Name)
				} else if !part.Thought {
					heard.Text += part.Text
				}
			}
		}
		return heard
	})
}
