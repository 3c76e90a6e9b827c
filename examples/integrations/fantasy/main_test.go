package main

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestTheAgentReachesToolsThatDoNotFit(t *testing.T) {
	call := func(name, arguments string) strict.Reply {
		return strict.Reply{Calls: []strict.Call{{Name: name, Arguments: arguments}}}
	}
	// The scripted model loads one tool in its own words, and calls another without loading it.
	script := []struct {
		sees  string
		reply strict.Reply
	}{
		{"read_pump_pressure, read_pump_temperature", call("recall", `{"query":"check pump temperature"}`)},
		{"Reads the present temperature of one pump.", call("read_pump_temperature", `{"number":3}`)},
		{"The pump numbered 3 is at 97", call("stop_pump", `{"pump":"three"}`)},
		{"Brings one pump to a controlled stop.", call("stop_pump", `{"number":3}`)},
		{"The pump numbered 3 has stopped.", strict.Reply{Text: "Pump 3 was at 97 °C, so I stopped it."}},
	}
	provider := &strict.Provider{Window: budget, Reply: func(r strict.Request) strict.Reply {
		step := script[min(r.Number, len(script))-1]
		assert.Contains(t, string(r.Body), step.sees)
		return step.reply
	}}
	server := httptest.NewServer(provider)
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("OPENAI_API_KEY", "test")

	answer, err := run(t.Context())
	require.NoError(t, err)
	assert.Equal(t, script[4].reply.Text, answer)
	require.Len(t, provider.Requests(), len(script))
	assert.Contains(t, string(provider.Requests()[3].Body), "Not run: stop_pump")
	assert.Empty(t, provider.Violations())
}
