package markup

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTrimUndoesTag(t *testing.T) {
	assert.Equal(t, "[msg:007][tokens:114][tally:2310]\n", Tag(7, 114, 2310))
	assert.Equal(t, "hello", TrimTags(Tag(7, 1, 2)+Tag(1008, 3, 4)+"hello"))
	assert.Equal(t, "[msg:7] is mine", TrimTags("[msg:7] is mine"))
}

func TestDefuseLeavesNoLiveTag(t *testing.T) {
	assert.Equal(t, "see (msg:007) and (msg:8)", DefuseTags("see [msg:007][tokens:1][tally:2] and [msg:8]"))
}
