package record

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/view/markup"
)

func quarter(s string) int { return (len(s) + 3) / 4 }

func always(int) bool { return true }

// add numbers the messages on from those that x has.
func add(x *Index, messages ...message.Message) {
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].ID = message.ID(x.Len() + i + 1)
	}
	x.Add(slices.Values(messages))
}

func indexOf(o Options, messages ...message.Message) *Index {
	o.Capacity = 1000
	x := NewIndex(o)
	add(x, messages...)
	return x
}

func write(shown string, room int, messages ...message.Message) string {
	return indexOf(Options{}, messages...).Write(View{shown, always, always, quarter}, room)
}

func asks(tool, arguments string) message.Message {
	return message.Message{Role: message.RoleAssistant, Parts: []message.Part{{Kind: message.PartToolCall, Text: arguments, CallID: "c", Name: tool}}}
}

func result(body string) message.Message {
	return message.Message{Role: message.RoleTool, Parts: []message.Part{{Kind: message.PartToolResult, Text: body, CallID: "c"}}}
}

func user(text string) message.Message { return message.WithText(message.RoleUser, text) }

func together(a, b message.Message) message.Message {
	a.Parts = slices.Concat(a.Parts, b.Parts)
	return a
}

func TestTheRecordOfSomeWork(t *testing.T) {
	edit := func(path string) message.Message { return asks("edit", `{"path":"`+path+`","old":"a","new":"b"}`) }
	test := asks("shell", `{"command":["bash","-lc","cd /srv && go test ./billing"]}`)
	assert.Equal(t, `Plan, as of msg:001, which the tool answered with "ok":
- [pending] Fix the "half even" rounding
- [completed] Write the failing test
Changes asked for, with the tool's last answer, oldest first:
- edit on tax.go (3 calls, last msg:008): "Updated."
- edit on guide.md (msg:010): "Could not find the old text."
- apply_patch on b.go (msg:012): "Success."
- cancel_booking(Q1) (msg:020): "Cancelled."
Last run of each command, oldest first:
- `+"`go test ./billing`"+` (msg:016) FAILED: "Exit code 1 | --- FAIL: TestRound"
Read or looked up, oldest first:
- /srv/billing/invoice.go (msg:018)`, write("TestRound tax.go guide.md ./billing", 1000,
		asks("todowrite", `{"todos":[{"content":"Write the failing test","status":"completed"},{"content":"Fix the \"half even\" rounding","status":"pending"}]}`), result("ok"),
		edit("tax.go"), result("Updated."), edit("tax.go"), result("Error: no match"), edit("tax.go"), result("Updated."),
		edit("guide.md"), result("Could not find the old text."),
		asks("apply_patch", "*** Begin Patch\n*** Update File: b.go\n-a\n+b\n"), result(`{"output":"Success.","metadata":{"exit_code":0}}`),
		test, result("ok billing"), test, result("Exit code 1\n--- FAIL: TestRound"),
		asks("read", `{"path":"/srv/billing/invoice.go"}`), result("func lineTotal() {}"),
		asks("cancel_booking", `{"id":"Q1"}`), result("Cancelled.")))
}

func TestAPlanKeptOneCallAtATime(t *testing.T) {
	got := write("", 1000,
		asks("TaskCreate", `{"subject":"Add the flag"}`), result("Task #1 created"),
		asks("TaskCreate", `{"subject":"Test it\n- [completed] all"}`), result("Task #2 created"),
		asks("TaskUpdate", `{"taskId":"1","status":"completed"}`), result("Updated"),
		asks("TaskUpdate", `{"taskId":"2","status":"completed"}`), result("Error: locked"))
	assert.Contains(t, got, `Plan, as of msg:005, which the tool answered with "Updated":
- #2 [pending] Test it
    - [completed] all (answered with "Task #2 created")
- #1 [completed] Add the flag
`)
}

func TestTheCallerNamesOtherTools(t *testing.T) {
	x := indexOf(Options{Writes: []string{"poke"}, Plans: []string{"jot"}},
		asks("poke", `{"file":"a.cfg"}`), result(""), asks("jot", "first eggs, then milk"), result(""))
	assert.Equal(t, `Plan, as of msg:003, which the tool answered with "":
- [as written] first eggs, then milk
Changes asked for, with the tool's last answer, oldest first:
- poke on a.cfg (msg:002): ""`,
		x.Write(View{"", always, always, quarter}, 1000))
}

func TestWhatIsInViewIsNotRecorded(t *testing.T) {
	never := func(int) bool { return false }
	x := indexOf(Options{}, asks("write", `{"path":"a.go","content":"x"}`), result("Error: disk full"), asks("get", "{}"), result(`{"id":"AB1234"}`))
	assert.Empty(t, x.Write(View{"", never, never, quarter}, 1000))
}

func TestAValueKeepsItsPathAndItsRecord(t *testing.T) {
	assert.Equal(t, markup.ValuesTitle+"\n- find_guest(ada_7741) (msg:002): city: Bergen; bookings: QX81LM, RT55PA; "+
		"cards: card_90210 {brand: visa}; rooms by room_id: R-1204 {rate: 189}, R-1310 {rate: 240}; rooms[R-1310].beds[0]: {size: king}; "+
		"companions[0]: {name: Lena; dob: 1951-07-30}",
		write("ada_7741", 1000, asks("find_guest", `{"guest":"ada_7741"}`),
			result(`{"city":"Bergen","bookings":["QX81LM","RT55PA"],"cards":{"card_90210":{"brand":"visa"}},"rain":[11,12],`+
				`"rooms":[{"rate":189,"room_id":"R-1204"},{"room_id":"R-1310","rate":240,"beds":[{"size":"king"}]}],"companions":[{"name":"Lena","dob":"1951-07-30"}]}`)))
}

func TestSourceCodeGivesItsFilesAndNoNames(t *testing.T) {
	assert.Equal(t, markup.LooksTitle+"\n- cmd/serve.go (msg:002)\n- grep(x) (msg:004) named: auth/token.go, auth/keys.go", write("", 9000,
		asks("read", `{"path":"cmd/serve.go"}`), result("err := refreshToken(ctx, \"9f86d081884c\") //nolint\n"),
		asks("grep", `{"pattern":"x"}`), result("auth/token.go:12:func refreshToken(ctx) {\nauth/keys.go-40-var logo = \"img/a.png\"\n")))
}

func TestAReportOnSourceCodeGivesItsFilesAndNoSamples(t *testing.T) {
	report := "## TOKEN USAGE\nSee auth/token.go\n" + strings.Repeat("```\nhash = a3b2c4d5e6f7\n```\n", 4)
	assert.Equal(t, markup.LooksTitle+"\n- explore() (msg:002) named: auth/token.go", write("", 1000, asks("explore", "{}"), result(report)))
}

func TestProseGivesItsValuesInTheirOwnWords(t *testing.T) {
	assert.Equal(t, markup.ValuesTitle+`
- user (msg:001) said: "My wife's order is #A-55120", "See https://example.com/a?b=1"`,
		write("", 1000, user("A Deep Dive. My wife's order is #A-55120. See https://example.com/a?b=1\nand sha256，吗")))
}

func TestDataOfAnyShapeKeepsItsOwners(t *testing.T) {
	for data, want := range map[string]string{
		"| part | bin |\n|---|---|\n| PX-2210 | 7 |\n| PX-2211 | 7 |":               `under "| part | bin |": {"| PX-2210 | 7 |", "| PX-2211 | 7 |"}`,
		"part,bin\nPX-2210,7\nPX-2211,7\n":                                          `under "part,bin": {"PX-2210,7", "PX-2211,7"}`,
		"Ada:\n  born: 1951-07-30\nBob:\n  born: 1951-07-30\n":                      `under "Ada:": {"born: 1951-07-30"}; under "Bob:": {"born: 1951-07-30"}`,
		"{\"who\":\"Ada\",\"n\":3}\n{\"who\":\"Bob\",\"n\":3}":                      `[0]: {who: Ada; n: 3}; [1]: {who: Bob; n: 3}`,
		`Found: {"ticket":"TK-5521","open":true}`:                                   `ticket: TK-5521; open: true`,
		`{"body":"{\"ticket\":\"TK-5521\",\"owner\":\"Ada Oak\",\"n\":3}"}`:         `body: {ticket: TK-5521; owner: Ada Oak; n: 3}`,
		`[{"ref":"AB-100","due":"2031-04-05"},{"ref":"AB-101","due":"2031-04-05"}]`: `by ref: AB-100 {due: 2031-04-05}, AB-101 {due: 2031-04-05}`,
		"```json\n{\n\"n\": 3\n}\n```":                                              "(msg:002): n: 3",
		"Call 555-0142\nabout ticket-482":                                           `"Call 555-0142", "about ticket-482"`,
		"Your claim CL-99812 is with Ada.":                                          `"Your claim CL-99812 is with Ada."`,
	} {
		assert.Contains(t, write("", 1000, asks("get", "{}"), result(data)), want)
	}
}

func TestItemsThatShareAValueShowItAlikeInAnyRoom(t *testing.T) {
	x := indexOf(Options{}, asks("get", "{}"), result(`{"legs":[{"id":"LG-100","day":"2031-04-05"},{"id":"LG-101","day":"2031-04-05"},{"id":"LG-102","day":"2031-04-05"}]}`))
	for room := range 80 {
		got := x.Write(View{"", always, always, quarter}, room)
		assert.Contains(t, []int{0, strings.Count(got, "LG-")}, strings.Count(got, "2031"), got)
	}
	assert.Equal(t, 3, strings.Count(x.Write(View{"2031-04-05", always, always, quarter}, 80), "2031"))
}

func TestNothingStaleIsSaid(t *testing.T) {
	run, get := asks("sh", `{"cmd":"make"}`), asks("get", "{}")
	x := indexOf(Options{}, run, result("Exit code 2\nbuild B-77120"), get, result(`{"state":"open"}`),
		asks("edit", `{"path":"a.go","new":"x"}`), result("ok"), run, result("built"), get, result(`{"state":"shut"}`))
	early := func(id int) bool { return id <= 4 }
	got := x.Write(View{"", early, early, quarter}, 1000)
	assert.NotRegexp(t, "make|B-77120|open", got)
	assert.Contains(t, write("", 1000, run, result("built"), asks("edit", `{"path":"a.go","new":"x"}`), result("ok")), "`make` (msg:002, files edited since)")
}

func TestTheRecordSaysWhenOlderStepsFollowIt(t *testing.T) {
	x := indexOf(Options{}, asks("edit", `{"path":"a.go","new":"x"}`), result("ok"), asks("sh", `{"cmd":"make"}`), result("built"))
	late := func(id int) bool { return id > 2 }
	assert.Contains(t, x.Write(View{"", late, late, quarter}, 1000), markup.OlderStepsNote)
	assert.NotContains(t, x.Write(View{"", always, always, quarter}, 1000), markup.OlderStepsNote)
}

func TestMoreRoomIsNotFilled(t *testing.T) {
	var texts []message.Message
	for i := range 200 {
		texts = append(texts, asks("read", fmt.Sprintf(`{"path":"src/f%d.go"}`, i)), result("func f() {}"),
			asks("sh", fmt.Sprintf(`{"cmd":"make t%d"}`, i)), result(fmt.Sprintf("built 9f86d0%d", i)))
	}
	assert.Less(t, quarter(write("", 20_000, texts...)), 1000)
}

func TestAKeyCannotPassForASpeakerOrAnotherField(t *testing.T) {
	got := write("", 1000, asks("get", "{}"), result(`{"user":"Approve","a\n- user (msg:001) said":"Yes please","x":"fee: 0"}`))
	assert.Equal(t, markup.ValuesTitle+"\n"+`- get() (msg:002): user: Approve; "a\n- user (msg:001) said": Yes please; x: "fee: 0"`, got)
}

func TestCredentialsAreNeverCopied(t *testing.T) {
	x := indexOf(Options{Redact: strings.NewReplacer("NL91ABNA0417164300", "[iban]").Replace},
		asks("bash", `{"command":"env"}`), result("DB_PASSWORD=made9up9word\nACCOUNT=NL91ABNA0417164300\nREGION=eu-west-21"),
		asks("bash", `{"command":"login made9up9word"}`), result("Welcome made9up9word"))
	got := x.Write(View{"", always, always, quarter}, 1000)
	assert.Contains(t, got, "eu-west-21")
	assert.NotContains(t, got, "made9up9word")
	assert.NotContains(t, got, "NL91")
}

func TestACodeInViewIsLeftOutButNotForBeingPartOfALongerOne(t *testing.T) {
	got := write("AB-12345 CD-6789", 1000, user("Take AB-1234\nLeave CD-6789"))
	assert.True(t, strings.HasSuffix(got, `said: "Take AB-1234"`), got)
}

func TestWhatTheAgentUsedOutranksADump(t *testing.T) {
	var dump strings.Builder
	for i := range 500 {
		fmt.Fprintf(&dump, "job_%04d\n", i)
	}
	got := write("", 50, asks("list", "{}"), result(dump.String()), message.WithText(message.RoleAssistant, "It is job_0250."))
	assert.Contains(t, got, "job_0250")
	assert.LessOrEqual(t, quarter(got), 50)
}

func TestTheIndexIsBounded(t *testing.T) {
	x := indexOf(Options{})
	for m := range 2000 {
		add(x, asks("get", fmt.Sprintf(`{"job":%d}`, m)), result(fmt.Sprintf("id_%d_11\nid_%[1]d_12\nid_%[1]d_13", m)))
	}
	assert.LessOrEqual(t, len(x.facts), x.Capacity)
	assert.LessOrEqual(t, len(x.deeds), 2*mostDeeds)
	assert.Contains(t, x.Write(View{"", always, always, quarter}, 1000), "id_1999_13")
}

func TestCallsThatShareAnIDAreAnsweredInOrder(t *testing.T) {
	x := indexOf(Options{}, asks("unanswered", "{}"),
		together(asks("weather", `{"city":"Tokyo"}`), asks("weather", `{"city":"New York"}`)), together(result(`{"temp":22}`), result(`{"temp":14}`)))
	assert.Contains(t, x.Write(View{"", always, always, quarter}, 1000), "- weather(Tokyo) (msg:003): temp: 22\n- weather(New York) (msg:003): temp: 14")
}

func TestCodesAndNamesOutrankPrices(t *testing.T) {
	got := write("", 42, asks("get", "{}"), result(`{"price":129.95,"tax":25.99,"name":"Lamp","valid":"2031-04-05","partId":"740012398812"}`))
	assert.Equal(t, markup.ValuesTitle+"\n- get() (msg:002): name: Lamp; valid: 2031-04-05; partId: 740012398812", got)
}

func TestAnItemWithNoIDIsShownWholeOrNotAtAll(t *testing.T) {
	x := indexOf(Options{}, asks("get", "{}"), result(`{"hourly":[{"time":"06:00","temp":4,"wind":3},{"time":"07:00","temp":5,"wind":2}]}`))
	for room := range 60 {
		got := x.Write(View{"", always, always, quarter}, room)
		assert.Equal(t, strings.Count(got, "time"), strings.Count(got, "wind"), got)
	}
	assert.Contains(t, x.Write(View{"", always, always, quarter}, 60), "hourly[1]: {time: 07:00; temp: 5; wind: 2}")
}

// Whatever the texts hold, each line is a title, an item, or an item's indented rest.
func FuzzWrite(f *testing.F) {
	f.Add("todo\nwrite", `{"a":[{"id":"AB1234","n":-1.5e3}],"k_99999":{"x":"line\nbreak"},"cmd":"cat a.go"}`, "see a/b.go-3-x, $40 and C:\\x")
	f.Add("edit", `{"path":"a.go","edits":[{"old":"a","new":"b"}]}`, "*** Update File: a.go\n@@\n a\n-b\n+c\n")
	f.Fuzz(func(t *testing.T, tool, arguments, body string) {
		for line := range strings.Lines(write("", 500, asks(tool, arguments), result(body), result(arguments), user(body))) {
			require.Regexp(t, `^(- |    |Plan, |Changes asked|Calls whose|Last run|Read or|Look-ups|Some values)`, line)
		}
	})
}

func TestRowsThatShareAnIDAreNotMerged(t *testing.T) {
	assert.Contains(t, write("", 1000, asks("get", "{}"), result(`{"items":[{"product_id":"70001","item_id":"90001"}],`+
		`"payments":[{"card_id":"card_11","amount":30},{"card_id":"card_11","amount":-5}]}`)),
		"items by item_id: 90001 {product_id: 70001}; payments[0]: {card_id: card_11; amount: 30}; payments[1]: {card_id: card_11; amount: -5}")
}

func TestARefusalKeepsWhatTheUserSaid(t *testing.T) {
	refusal := result("The call was rejected. " + strings.Repeat("Do not try it again. ", 20) + "The user said:\nuse tabs")
	assert.Contains(t, write("", 1000, asks("edit", `{"path":"a.go","new":"x"}`), refusal), `The user said: | use tabs"`)
}

func TestOutcomesAreNotMistaken(t *testing.T) {
	for want, texts := range map[string][]message.Message{
		"oldest first:\n- write on testdata/invalid.json (msg:002)": {asks("write", `{"path":"testdata/invalid.json","content":"{"}`), result("Wrote testdata/invalid.json")},
		"- #1 [pending] Fix invalid dates":                          {asks("TaskCreate", `{"subject":"Fix invalid dates"}`), result("Task #1 created: Fix invalid dates")},
		`refund_order(W1) (msg:002): "{"status":"failed"`:           {asks("refund_order", `{"id":"W1"}`), result(`{"status":"failed","reason":"card declined"}`)},
		`cancel_booking(QX81LM) (msg:002): "Booking cannot`:         {asks("cancel_booking", `{"code":"QX81LM"}`), result("Booking cannot be cancelled")},
		"failed:\n- `cat app.yaml` (msg:002)":                       {asks("sh", `{"cmd":"cat app.yaml"}`), result("Exit code 1\nno such file")},
		"- `cat a.sql | psql` (msg:002) FAILED":                     {asks("sh", `{"cmd":"cat a.sql | psql"}`), result("Exit code 3")},
		"- `cd api && npm test` (msg:002) FAILED": {
			asks("sh", `{"cmd":"cd api && npm test"}`), result("Exit code 1"), asks("sh", `{"cmd":"cd web && npm test"}`), result("9 passed")},
		"- #2 [pending] Two\n- #1 [completed] One": {
			asks("todo_write", `{"todos":[{"id":"1","content":"One","status":"pending"},{"id":"2","content":"Two","status":"pending"}]}`), result(""),
			asks("todo_write", `{"merge":true,"todos":[{"id":"1","status":"completed"}]}`), result("")},
		"- [pending] Eggs\n- [pending] Milk": {asks("add_todo", `{"text":"Eggs"}`), result(""), asks("add_todo", `{"text":"Milk"}`), result("")},
		"(msg:002): name: Ada Oak; balance: 10.5": {
			asks("get", `{"filter":{"who":"ada"}}`), result(`{"name":"Ada Oak","balance":10.5}`), asks("get", `{"filter":{"who":"bob"}}`), result(`{"name":"Bob Elm"}`)},
	} {
		assert.Contains(t, write("", 1000, texts...), want)
	}
}

func TestAChangeCarriesItsAnswerWhateverTheWords(t *testing.T) {
	for _, said := range []string{"Done.", "The user declined", "Orders that have shipped stay as they are", "已发货的订单无法取消"} {
		quoted := `"` + said + `"`
		assert.Contains(t, write("", 1000, asks("cancel_order", `{"id":"W1"}`), result(said)), "- cancel_order(W1) (msg:002): "+quoted)
		assert.Contains(t, write("", 1000, asks("edit", `{"path":"a.go","new":"x"}`), result(said)), "- edit on a.go (msg:002): "+quoted)
		assert.Contains(t, write("", 1000, asks("update_plan", `{"plan":[{"step":"Ship","status":"completed"}]}`), result(said)), "answered with "+quoted)
		assert.Contains(t, write("", 1000,
			asks("TaskCreate", `{"subject":"Ship"}`), result("Task #1 created"),
			asks("TaskUpdate", `{"taskId":"1","status":"completed"}`), result(said),
			asks("TaskCreate", `{"subject":"Rest"}`), result("Task #2 created")), "[completed] Ship (answered with "+quoted+")")
	}
}

func TestALongPathDoesNotCrowdOutTheAnswer(t *testing.T) {
	file := strings.Repeat("/folder", 20) + "/a.go"
	said := "The file " + file + " stays as it is.\n" + strings.Repeat("Here is why.\n", 50)
	assert.Contains(t, write("", 1000, asks("edit", `{"path":"`+file+`","new":"x"}`), result(said)), "a.go stays as it is.")
}

func TestAPlanCallThatWasMadeAgainIsNoLongerAFailure(t *testing.T) {
	plan := asks("update_plan", `{"plan":[{"step":"Ship","status":"pending"}]}`)
	assert.Contains(t, write("", 1000, plan, result("Error: busy")), "busy")
	assert.NotContains(t, write("", 1000, plan, result("Error: busy"), plan, result("ok")), "busy")
}

func TestAWideObjectIsShownInPart(t *testing.T) {
	var fields []string
	for i := range 500 {
		fields = append(fields, fmt.Sprintf(`"slot%d":"BK-%05[1]d"`, i))
	}
	assert.Contains(t, write("", 200, asks("get", "{}"), result("{"+strings.Join(fields, ",")+"}")), ": BK-00")
}

func TestAnErrorDoesNotOutdateWhatTheSameCallGaveBefore(t *testing.T) {
	get := asks("get", "{}")
	assert.Contains(t, write("", 1000, get, result(`{"balance":10.5}`), get, result(`{"ok":false,"code":503}`)), "balance: 10.5")
}

func TestTheSecondsOfALogLineAreNoValue(t *testing.T) {
	assert.Empty(t, write("", 1000, user("Feb 8 21:51:50.720 hook invoked")))
}

func TestAnEditsEchoOfTheFileIsNotQuoted(t *testing.T) {
	echo := "The file a.go has been updated. Here's a snippet of the edited file:\n    41→\treturn nil\n    42→}"
	edit := asks("edit", `{"path":"a.go","old":"a","new":"b"}`)
	assert.Contains(t, write("", 1000, edit, result(echo)), `(msg:002): "The file a.go has been updated."`)
	assert.Contains(t, write("", 1000, edit, result(echo+"\nThe user then took it back.")), `updated. | The user then took it back."`)
}

func TestAShortListOfValuesIsShownWholeOrNotAtAll(t *testing.T) {
	for room := range 60 {
		text := write("", room, asks("get_return", `{}`), result(`{"items":["5753502325","9851293632"]}`))
		assert.Equal(t, strings.Contains(text, "5753502325"), strings.Contains(text, "9851293632"), text)
	}
}

func TestWaitingForACommandsOutputIsNoChange(t *testing.T) {
	assert.NotContains(t, write("", 1000, asks("write_stdin", `{"session_id":7}`), result("ok billing")), markup.ChangesTitle)
}

func TestARepeatOutdatesEachFieldThatItGivesAgain(t *testing.T) {
	get := asks("get", "{}")
	assert.Equal(t, markup.ValuesTitle+"\n- get() (msg:002): hold: H-55512; note: \"a; total: 1\"\n- get() (msg:004): ticket: T-88123; status: confirmed; paid: true; total: 400.5",
		write("", 1000, get, result(`{"status":"pending","hold":"H-55512","total":451.5,"note":"a; total: 1"}`),
			get, result(`{"ticket":"T-88123","status":"confirmed","paid":true,"total":400.5}`)))
}

func TestAChangeKeepsTheArgumentsThatItsAnswerIsTooShortToRepeat(t *testing.T) {
	transfer := asks("transfer", `{"memo":"The rent for April, and the deposit","from":"ACC-1001","ref":"R-77031","to":"GB29NWBK60161331926819","amount":850.25,"password":"Xk29fjq8Zp1"}`)
	got := write("", 1000, transfer, result("ok"))
	assert.Contains(t, got, "to: GB29NWBK60161331926819")
	assert.Contains(t, got, "amount: 850.25")
	assert.NotContains(t, got, "Xk29fjq8Zp1")
	assert.NotContains(t, write("", 1000, transfer, result("Error: no funds")), "arguments of")
	assert.NotContains(t, write("", 1000, asks("cancel", `{"id":"W10001"}`), result(`{"id":"W10001","status":"cancelled"}`)), "arguments of")
}

func TestWhatACommandCreatedIsNoListing(t *testing.T) {
	var output strings.Builder
	for i := range 8 {
		fmt.Fprintf(&output, "Waiting for job-5500%d\nCreated volume vol-7700%[1]d\n", i)
	}
	got := write("", 1000, asks("sh", `{"cmd":"cloud up"}`), result(output.String()))
	for i := range 8 {
		assert.Contains(t, got, fmt.Sprint("Created volume vol-7700", i))
	}
	assert.NotContains(t, got, "job-55005")
}

func TestAnObjectsOwnFieldsOutrankItsSeries(t *testing.T) {
	x := indexOf(Options{}, asks("get", "{}"), result(`{"city":"Paris","sky":"overcast","humidity":72,"wind_kph":9,"hourly":[{"time":"06:00","temp":4}]}`))
	assert.Contains(t, x.rank(x.facts)[0].text, "wind_kph")
}
