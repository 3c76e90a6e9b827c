package tables_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/internal/count/bpe"
	"github.com/winnow/winnow/internal/count/bpe/tables"
)

func TestTheClassesAreThoseMadeFromUnicode16(t *testing.T) {
	classes, err := os.ReadFile("unicode16.classes")
	assert.NoError(t, err)
	assert.Equal(t, "00de0b530823498cdb2b66e508b347635dc92836075cdd3efc9a88d3306ea3ec", fmt.Sprintf("%x", sha256.Sum256(classes)))
}

func TestVocabulariesAreThePublishedOnes(t *testing.T) {
	for want, vocabulary := range map[string]string{
		"446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d": tables.O200KTokens,
		"223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7": tables.CL100KTokens,
		"94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069": tables.P50KTokens,
		"306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930": r50k(),
	} {
		var file []byte
		for rank, token := range bpe.Ranked(vocabulary) {
			file = fmt.Appendf(base64.StdEncoding.AppendEncode(file, []byte(token)), " %d\n", rank)
		}
		assert.Equal(t, want, fmt.Sprintf("%x", sha256.Sum256(file)))
	}
}

// r50k is the start of p50k, which package codec takes for it.
func r50k() string {
	const tokens = 50256
	end := 0
	for range tokens {
		end += 1 + int(tables.P50KTokens[end])
	}
	return tables.P50KTokens[:end]
}
