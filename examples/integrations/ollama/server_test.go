package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/ollama/ollama/api"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/examples/integrations/internal/localserver"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/corpus"
)

// The model's weights are random, so its replies mean nothing, but the window,
// the cutting and the counts are real.
const (
	tinyModel = "tiny"
	template  = "{{ range .Messages }}{{ .Role }}:{{ .Content }};{{ end }}assistant:"
)

// promptTokens is the size of a prompt that nothing has cut. The model takes a
// token for each byte, and the server joins a run of one role with a blank line.
func promptTokens(messages []api.Message) int {
	size := len("assistant:")
	for i, message := range messages {
		frame := message.Role + ":;"
		if i > 0 && message.Role == messages[i-1].Role {
			frame = "\n\n"
		}
		size += len(frame) + len(message.Content)
	}
	return size
}

// startServer runs the program that WINNOW_OLLAMA names, or ollama from the PATH,
// with a home of its own that holds only the tiny model.
func startServer(t *testing.T) (address *url.URL, log func() string) {
	program := localserver.Program(t, "WINNOW_OLLAMA", "ollama")
	weights, err := os.ReadFile(corpus.Path(t, "realserver/tiny.gguf"))
	require.NoError(t, err)
	address, home := &url.URL{Scheme: "http", Host: localserver.FreeAddress(t)}, t.TempDir()
	env := []string{
		"HOME=" + home, "OLLAMA_MODELS=" + home + "/models", "OLLAMA_HOST=" + address.Host, "OLLAMA_NO_CLOUD=1",
		"OLLAMA_DEBUG=1",           // so that it logs each cut
		"OLLAMA_FLASH_ATTENTION=0", // it is several times slower on a CPU
	}
	log = localserver.Start(t, address.String(), env, program, "serve")
	scripted.PointSDKsAt(t, address.String())

	client, digest := api.NewClient(address, http.DefaultClient), fmt.Sprintf("sha256:%x", sha256.Sum256(weights))
	require.NoError(t, client.CreateBlob(t.Context(), digest, bytes.NewReader(weights)))
	require.NoError(t, client.Create(t.Context(), &api.CreateRequest{
		Model: tinyModel, Files: map[string]string{"tiny.gguf": digest}, Template: template,
		// One of these soon comes up, and ends a summary before its limit.
		Parameters: map[string]any{"num_thread": 1, "stop": strings.Fields("qa qe qi qo qu xa xe xi xo xu za ze zi zo zu")},
	}, func(api.ProgressResponse) error { return nil }))
	return address, log
}
