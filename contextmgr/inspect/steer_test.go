package inspect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

func (c client) refusal(route, body string, status int) string {
	c.t.Helper()
	response := c.call(http.MethodPost, "/api/"+route, body)
	require.Equal(c.t, status, response.Code, response.Body)
	return response.Body.String()
}

func TestUndoAndUndoThat(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	api.post("approve", `{"ids":[3,4]}`)
	nextRequest(t, conv)
	pruned := get[page[explainedEdit]](api, "edits").Items[0]
	assert.Equal(t, []contextmgr.ID{3, 4}, pruned.IDs)
	assert.Equal(t, "Oslo is cold.", pruned.Text)

	api.post("undo", fmt.Sprintf(`{"edit":%d}`, pruned.Number))
	assert.Empty(t, conv.Archive())
	edits := get[page[explainedEdit]](api, "edits").Items
	assert.True(t, edits[1].Undone)
	assert.Empty(t, get[page[approval]](api, "approved").Items, "the approval was carried out")
	api.post("undo", fmt.Sprintf(`{"edit":%d}`, edits[0].Number))
	assert.Len(t, conv.Archive(), 2)

	assert.Contains(t, api.refusal("undo", `{"edit":99}`, 404), "no edit 99")
	assert.Contains(t, api.refusal("undo", `{}`, 400), "number of an edit")
}

func TestAnOverruledApprovalGivesItsTrueCause(t *testing.T) {
	for cause, then := range map[string][2]string{
		"and msg:004 stays: not approved": {"reject", `{"ids":[4]}`},
		"it is pinned":                    {"pin", `{"ids":[3]}`},
	} {
		conv, api := weather(t, &Inspector{AllowChanges: true})
		api.post("approve", `{"ids":[3]}`)
		api.post(then[0], then[1])
		waiting := get[page[approval]](api, "approved").Items
		require.Len(t, waiting, 1)
		assert.False(t, waiting[0].Overruled)

		nextRequest(t, conv)
		overruled := get[page[approval]](api, "approved").Items
		require.Len(t, overruled, 1)
		assert.True(t, overruled[0].Overruled)
		assert.Contains(t, overruled[0].Cause, cause)
	}
}

func TestSettingsThatCannotWorkNameTheirLimit(t *testing.T) {
	in := &Inspector{AllowChanges: true}
	cfg := config(in)
	cfg.ReplyTokens, cfg.Thresholds.User = 600, 50
	conv, err := contextmgr.New(cfg)
	require.NoError(t, err)
	require.NoError(t, playWeather(conv))
	api := client{t, in.ConversationHandler(conv)}
	before := inner(conv).Revision()
	for body, limit := range map[string]string{
		`{"budget":100}`: "600 for the reply", `{"budget":-1e30}`: "at least", `{"budget":1e30}`: "at most 1000000000",
		`{"budget":1e999}`: "at most 1000000000", `{"budget":5000.5}`: "whole number", `{"budget":true}`: "budget cannot take this bool",
		`{"thresholds":{"tool":80}}`: "at most 1", `{"thresholds":{"tool":1e30}}`: "at most 1", `{"thresholds":{"tool":1e999}}`: "tool cannot take",
	} {
		refusal := api.refusal("settings", body, 400)
		assert.Contains(t, refusal, limit)
		assert.NotRegexp(t, "json:|Go |contextmgr", refusal)
	}
	assert.Equal(t, before, inner(conv).Revision())
	api.post("settings", api.raw("settings"))
	api.post("settings", `{"thresholds":{"tool":1.5}}`)

	api.post("pin", `{"ids":[4]}`)
	least, err := strconv.Atoi(regexp.MustCompile(`at least (\d+).*pinned`).FindStringSubmatch(api.refusal("settings", `{"budget":1}`, 400))[1])
	require.NoError(t, err)
	api.refusal("settings", fmt.Sprintf(`{"budget":%d}`, least-1), 400)
	api.post("settings", fmt.Sprintf(`{"budget":%d}`, least))
	nextRequest(t, conv)
}

func TestRoomForetellsAPinThatCannotFit(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	_, err := conv.Add(contextmgr.Assistant(strings.Repeat("word ", 20_000)))
	require.NoError(t, err)
	nextRequest(t, conv)
	for _, id := range []int{4, 8} {
		fits := get[room](api, fmt.Sprint("room?id=", id)).Fits
		assert.Equal(t, id == 4, fits)
		api.post("pin", fmt.Sprintf(`{"ids":[%d]}`, id))
		_, err := conv.Fit(context.Background())
		_, tooBig := errors.AsType[*contextmgr.BudgetError](err)
		assert.Equal(t, fits, !tooBig)
	}
	assert.Equal(t, http.StatusNotFound, api.call(http.MethodGet, "/api/room?id=99", "").Code)
}

func TestARestoreThatCannotFitIsRefusedWithItsReason(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	long, err := conv.Add(contextmgr.Assistant(strings.Repeat("word ", 20_000)))
	require.NoError(t, err)
	nextRequest(t, conv)
	archive := conv.Archive()
	assert.Regexp(t, `"there is no room .*budget of 10000`, api.refusal("restore", fmt.Sprintf(`{"ids":[%d]}`, int(long)), http.StatusConflict))
	assert.Equal(t, archive, conv.Archive())
}
