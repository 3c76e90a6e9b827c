package search

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFieldsNameMatchesNoRowBesideAValueThatNoneHas(t *testing.T) {
	rows := []string{`{"status":"paid"}`, `{"status":"overdue"}`}
	assert.Empty(t, Rows(rows, "status refunded"))
	assert.Len(t, Rows(rows, "status overdue"), 1)
	assert.Len(t, Rows(rows, "status"), 2)
}
