package provider_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
)

func TestWithoutReasoning(t *testing.T) {
	thought, text := contextmgr.Part{Kind: contextmgr.PartReasoning, Source: 1}, contextmgr.Part{Kind: contextmgr.PartText, Text: "a", Source: 2}
	msgs := []contextmgr.Message{
		{ID: 1, Parts: []contextmgr.Part{thought}},
		{ID: 2, Parts: []contextmgr.Part{thought, text}},
		{ID: 3, Parts: []contextmgr.Part{thought, text}},
	}
	assert.Equal(t, []contextmgr.Message{{ID: 2, Parts: []contextmgr.Part{text}, Edited: true}, msgs[2]}, provider.WithoutReasoning(msgs, 2))
	assert.Equal(t, []contextmgr.Part{thought, text}, msgs[1].Parts)
}
