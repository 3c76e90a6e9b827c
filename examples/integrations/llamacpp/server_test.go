package llamacpp

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/testkit/corpus"
)

const window = 2048

// startServer returns the URL of a llama.cpp server that lasts for the test.
func startServer(t *testing.T) string {
	named := os.Getenv("WINNOW_LLAMA_SERVER")
	program, err := exec.LookPath(cmp.Or(named, "llama-server"))
	if err != nil && named == "" && os.Getenv("CI") != "true" {
		t.Skip("llama-server is not on the PATH, and WINNOW_LLAMA_SERVER is not set")
	}
	require.NoError(t, err)
	model := corpus.Path(t, "realserver/tiny.gguf")

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := free.Addr().String()
	require.NoError(t, free.Close())
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)

	// A test that times out runs no clean-up, so the server is ended just before.
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-5*time.Second))
		t.Cleanup(cancel)
	}
	var output bytes.Buffer
	server := exec.CommandContext(ctx, program, "--model", model, "--ctx-size", strconv.Itoa(window),
		"--parallel", "1", "--predict", "64", "--threads", "1", "--offline", "--host", host, "--port", port)
	server.Stdout, server.Stderr = &output, &output
	require.NoError(t, server.Start())
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // it is killed when the test ends
		close(exited)
	}()
	t.Cleanup(func() { <-exited })

	url := "http://" + address
	for deadline := time.After(time.Minute); !healthy(url); {
		select {
		case <-exited:
			t.Fatalf("llama-server exited:\n%s", &output)
		case <-deadline:
			t.Fatal("llama-server was not ready within a minute")
		case <-time.After(100 * time.Millisecond):
		}
	}
	return url
}

func healthy(url string) bool {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get(url + "/health")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
