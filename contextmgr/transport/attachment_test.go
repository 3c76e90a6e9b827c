package transport_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const claudeRequest = `{"model":"claude-sonnet-4-5","max_tokens":4000,"messages":[%s]}`

func messageWithPDF(pages int) string {
	pdf := "%PDF-1.4\n" + strings.Repeat("3 0 obj\n<< /Type /Page /Parent 2 0 R >>\nendobj\n", pages) + "%%EOF"
	return fmt.Sprintf(`{"role":"user","content":[{"type":"document","title":"manual.pdf","source":{"type":"base64","media_type":"application/pdf","data":%q}},`+
		`{"type":"text","text":"Summarise this."}]}`, base64.StdEncoding.EncodeToString([]byte(pdf)))
}

func clipsRequests(_ string, cfg *contextmgr.Config) { cfg.ClipRequest = true }

func TestTheLatestAttachmentIsSentOrRefused(t *testing.T) {
	for _, c := range []struct {
		budget, pages, pageTokens int
		refusal                   string
	}{
		{0, 70, 1800, ""},
		{150_000, 70, 1800, ""},
		{0, 70, 3500, "never removed"},
		{0, 400, 1800, "never removed"},
		{30_000, 70, 1800, "budget"},
	} {
		r := newDefaultRig(t, transport.Config{Budget: c.budget, Configure: clipsRequests})
		r.provider.Window = 200_000
		r.provider.Count = func(string, []byte) int { return c.pages * c.pageTokens }
		status, reply := r.post(strict.Anthropic, fmt.Sprintf(claudeRequest, messageWithPDF(c.pages)))
		assert.Equal(t, c.refusal == "", status == http.StatusOK, "%v: %s", c, reply)
		assert.Contains(t, reply, c.refusal)
		assert.Equal(t, c.refusal == "budget", strings.Contains(reply, "budget"), reply)
		for _, req := range r.provider.Requests() {
			assert.Contains(t, string(req.Body), "manual.pdf")
		}
	}
}

func TestAPDFThatTheProviderTakesStaysForLaterQuestions(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Configure: clipsRequests})
	r.provider.Count = func(_ string, body []byte) int { return 90*1800 + len(body)/4 }
	history := messageWithPDF(90)
	for turn := range 5 {
		status, reply := r.post(strict.Anthropic, fmt.Sprintf(claudeRequest, history))
		require.Equal(t, http.StatusOK, status, reply)
		require.Contains(t, r.last(), "manual.pdf", "turn %d", turn)
		history += fmt.Sprintf(`,{"role":"assistant","content":[{"type":"text","text":"OK."}]},{"role":"user","content":%q}`, prose(turn, 200))
	}
}

func TestARefusalSaysThatTheLimitIsTheBudget(t *testing.T) {
	for _, api := range []string{strict.OpenAIChat, strict.OpenAIResponses, strict.Anthropic, strict.Gemini, strict.Ollama, strict.BedrockConverse} {
		r := newDefaultRig(t, transport.Config{Budget: 1000})
		_, err := r.agent(api, false).Say(t.Context(), prose(1, 3000))
		require.ErrorContains(t, err, "the budget set in Winnow", api)
		assert.NotRegexp(t, "model|context (length|size|window)", err.Error())
		overflow, ok := provider.ParseOverflow(http.StatusBadRequest, err.Error()[strings.Index(err.Error(), "{"):])
		assert.True(t, ok, err)
		assert.Equal(t, 1000, overflow.Limit, err)
	}
}
