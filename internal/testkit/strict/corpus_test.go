package strict_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestRequestsThatProvidersAcceptedAreValid(t *testing.T) {
	type row struct {
		ID, API string
		Request json.RawMessage
	}
	for _, r := range corpus.Rows[row](t, "corpus/usage.jsonl.gz") {
		err := strict.Validate(r.API, r.Request)
		if r.ID == "usage-3f6aa662" {
			// Anthropic accepted this history, which opens on the assistant,
			// though its documentation forbids that. The check keeps the rule.
			assert.Equal(t, "first-role", ruleOf(t, err))
			continue
		}
		assert.NoError(t, err, r.ID)
	}
}

func TestRecordedTranscriptsAreValid(t *testing.T) {
	sets := []string{"support", "chat", "coding"}
	if testing.Short() {
		sets = sets[:1]
	}
	for _, set := range sets {
		for _, transcript := range corpus.Transcripts(t, set) {
			assert.NoError(t, strict.Validate(transcript.API, transcript.Request), transcript.ID)
		}
	}
}
