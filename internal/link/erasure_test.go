package link

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTrunk(t *testing.T) {
	const account, hash = "aaaaabbbbbcccccddddd", "~22222333334444455555"
	for _, trunk := range []string{account, account + "/job", account + "/a/b~c", account + "/~", account + "/a.\nb"} {
		for _, branch := range []string{"", hash, hash + "."} {
			assert.Equal(t, trunk, Trunk(trunk+branch))
		}
	}
	assert.Equal(t, "ops"+hash, Trunk("ops"+hash))
}

func FuzzErasureAndTrunk(f *testing.F) {
	f.Add("2 17")
	f.Fuzz(func(t *testing.T, text string) {
		e := ParseErasure(text)
		assert.Equal(t, e, ParseErasure(e.String()))
		assert.True(t, strings.HasPrefix(text, Trunk(text)))
	})
}
