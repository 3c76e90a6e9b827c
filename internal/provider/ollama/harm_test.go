package ollama_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
)

// exchange sends a request through a transport, to a scripted model with one reply.
func exchange(t *testing.T, request, reply string) (sent, got string, readErr error) {
	winnow, err := transport.New(transport.Config{Eager: true})
	require.NoError(t, err)
	req, err := http.NewRequest(http.MethodPost, "http://ollama.invalid/api/chat", strings.NewReader(request))
	require.NoError(t, err)
	resp, err := winnow.Middleware(req, func(req *http.Request) (*http.Response, error) {
		body, err := io.ReadAll(req.Body)
		sent = string(body)
		header := http.Header{"Content-Type": {"application/json"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(reply))}, err
	})
	require.NoError(t, err)
	defer resp.Body.Close()
	answer, readErr := io.ReadAll(resp.Body)
	return sent, string(answer), readErr
}

func TestAPhotoFitsASmallWindow(t *testing.T) {
	var photo bytes.Buffer
	require.NoError(t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 2400, 1800))))
	for _, file := range [][]byte{photo.Bytes(), []byte("of no known format")} {
		data := base64.StdEncoding.EncodeToString(file)
		request := fmt.Sprintf(`{"model":"llava","options":{"num_ctx":2048},"messages":[{"role":"user","content":"What is this?","images":[%q]}]}`, data)
		sent, _, err := exchange(t, request, `{"message":{"content":"A wall."},"done":true}`)
		require.NoError(t, err)
		assert.Contains(t, sent, data)
	}
}

const greeting = `{"model":"local","messages":[{"role":"user","content":"Hello."}]}`

func TestAReplyThatEndsWithinALineFails(t *testing.T) {
	const first = `{"message":{"content":"One"},"done":false}` + "\n"
	_, got, err := exchange(t, greeting, first+`{"message":{"content":"<prune_sugg`)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, first, got)
}

func TestAReplyThatIsNoStreamArrivesWhole(t *testing.T) {
	for _, reply := range []string{"{\n  \"message\": {\n    \"content\": \"One\"\n  },\n  \"done\": true\n}", "Please sign in."} {
		_, got, err := exchange(t, greeting, reply)
		require.NoError(t, err)
		assert.Equal(t, reply, got)
	}
}
