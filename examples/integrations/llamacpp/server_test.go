package llamacpp

import (
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/examples/integrations/internal/localserver"
	"github.com/winnow/winnow/internal/testkit/corpus"
)

const window = 2048

// startServer returns the URL of a llama.cpp server that lasts for the test.
func startServer(t *testing.T) string {
	program := localserver.Program(t, "WINNOW_LLAMA_SERVER", "llama-server")
	model := corpus.Path(t, "realserver/tiny.gguf")
	address := localserver.FreeAddress(t)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	localserver.Start(t, "http://"+address+"/health", nil, program, "--model", model, "--ctx-size", strconv.Itoa(window),
		"--parallel", "1", "--predict", "64", "--threads", "1", "--offline", "--host", host, "--port", port)
	return "http://" + address
}
