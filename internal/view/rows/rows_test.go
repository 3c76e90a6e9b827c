package rows

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGroupsAreOpenedAndShortListsStay(t *testing.T) {
	group := `{"tags":["a","b"],"rows":[` + strings.Repeat(`{"id":1},`, 999) + `{"id":2}]}`
	table := Of(`[` + group + `,` + group + `]`)
	require.Len(t, table.Rows, 2000)
	require.Equal(t, `[1].rows {"id":2}`, table.Rows[1999].Path+" "+table.Rows[1999].Raw())
	require.Equal(t, `[{"tags":["a","b"],"rows":[…]},{"tags":["a","b"],"rows":[…]}]`, table.Around)
}

func FuzzOf(f *testing.F) {
	f.Add(`{"a":[`, `{"b":"c"},`, `1]}`)
	f.Add(`["[`, `\"x\",`, `1]"]`)
	f.Fuzz(func(t *testing.T, start, row, end string) {
		table := Of(start + strings.Repeat(row, 300) + end)
		require.GreaterOrEqual(t, len(table.Rows), 2*table.Lists)
		for _, row := range table.Rows {
			require.True(t, json.Valid([]byte(row.Raw())), row.Raw())
		}
	})
}
