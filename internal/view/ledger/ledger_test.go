package ledger

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const capacity = 4000

func quarter(s string) int { return (len(s) + 3) / 4 }

func list(shown string, allowance int, messages ...Text) string {
	x := NewIndex(capacity)
	for _, m := range messages {
		x.Add([]Text{m})
	}
	return Format(x.Select(shown, allowance, quarter))
}

func call(tool, arguments string) Text { return Text{Call, arguments, "c", tool} }
func result(body string) Text          { return Text{Tool, body, "c", ""} }

func TestAValueKeepsItsLabelAndItsCall(t *testing.T) {
	got := list("ada_7741", 1000,
		call("find_guest", `{"guest":"ada_7741"}`),
		result(`{"city":"Bergen","bookings":["QX81LM","RT55PA"],"cards":{"card_90210":{"brand":"visa"}},`+
			`"rooms":[{"room":"R-1204","rate":189},{"room":"R-1310","rate":240}]}`))
	assert.Equal(t, "find_guest(ada_7741): city: Bergen; bookings: QX81LM, RT55PA; cards: card_90210; card_90210 brand: visa; "+
		"room: R-1204, R-1310; R-1204 rate: 189; R-1310 rate: 240", got)
}

func TestFiguresOfUnnamedRowsAreLeftOut(t *testing.T) {
	got := list("Tokyo", 1000, call("weather", `{"city":"Tokyo"}`), result(`{"temp":22,"hourly":[{"temp":18},{"temp":20}],"rain":[11,12]}`))
	assert.Equal(t, "weather(Tokyo): temp: 22", got)
}

func TestASymbolIsListedUnderTheFileThatDeclaresIt(t *testing.T) {
	got := list("", 1000,
		call("read", `{"path":"cmd/serve.go"}`), result("err := refreshToken(ctx)\n"),
		call("grep", `{"pattern":"x"}`), result("auth/token.go:12:func refreshToken(ctx) {\nauth/keys.go-40-var rotateAfter\n"))
	assert.Contains(t, got, "auth/token.go: refreshToken")
	assert.Contains(t, got, "auth/keys.go: rotateAfter")
	assert.Equal(t, 1, strings.Count(got, "auth/token.go"), got)
}

func TestProseValuesKeepTheWordsBeforeThem(t *testing.T) {
	got := list("", 1000, Text{Author: User, Body: `My order number is #A-55120. Send it to 12 Harbour Road, see https://example.com/a?b=1. ` +
		`The deposit was $140. Logs are in C:\logs\app.txt，订单号是ZK4410吗`})
	for _, want := range []string{"order number: #A-55120", "12 Harbour Road", "https://example.com/a?b=1", "deposit: 140", `C:\logs\app.txt`, "ZK4410"} {
		assert.Contains(t, got, want)
	}
}

func TestWhatIsShownIsLeftOutButNotForBeingPartOfALongerName(t *testing.T) {
	assert.Equal(t, "tool: openFile", list(`openFileSafely\ncloseFile`, 1000, result("openFile closeFile")))
}

func TestWhatTheAgentUsedOutranksADump(t *testing.T) {
	var dump strings.Builder
	for i := range 500 {
		fmt.Fprintf(&dump, "job_%04d\n", i)
	}
	got := list("", 30, call("run", `{"job":"job_0250"}`), result(dump.String()))
	assert.Contains(t, got, "job_0250")
	assert.LessOrEqual(t, quarter(got), 30)
}

func TestTheIndexIsBounded(t *testing.T) {
	x := NewIndex(capacity)
	for m := range 10 {
		var dump strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&dump, "id_%d_%d ", m, i)
		}
		x.Add([]Text{result(dump.String())})
	}
	assert.LessOrEqual(t, len(x.facts), capacity)
	assert.Contains(t, x.facts, "id_9_999")
}

func FuzzAdd(f *testing.F) {
	f.Add(`{"a":[{"id":"AB1234","n":-1.5e3}],"k_99999":{"x":"line\nbreak"}}`, "see a/b.go-3-x, Mary Ann and C:\\x")
	f.Fuzz(func(t *testing.T, arguments, body string) {
		x := NewIndex(capacity)
		x.Add([]Text{call("tool\nname", arguments), result(body), result(arguments), {Author: User, Body: body}})
		for _, fact := range x.Select("", 500, quarter) {
			require.NotContains(t, fact.value+fact.label+fact.source, "\n")
		}
	})
}

func TestCallsThatShareAnIDAreAnsweredInOrder(t *testing.T) {
	x := NewIndex(capacity)
	x.Add([]Text{call("unanswered", "{}")})
	x.Add([]Text{call("weather", `{"city":"Tokyo"}`), call("weather", `{"city":"Paris"}`)})
	x.Add([]Text{result(`{"temp":22}`), result(`{"temp":14}`)})
	assert.Equal(t, "weather(Tokyo): temp: 22\nweather(Paris): temp: 14", Format(x.Select("Tokyo Paris", 1000, quarter)))
}

func TestAValueIsShownOnlyWhereItStandsWhole(t *testing.T) {
	h := newHaystack("main.go app/x src/app/main.gox\nsee\\n/srv/app/main.go")
	h.add("; Köln")
	for value, want := range map[string]bool{
		"app/main.go": true, "/srv/app": true, "Köln": true, "ö": false,
		"src/app/main.go": false, "x/main.go": false, "app/y": false,
	} {
		assert.Equal(t, want, h.has(value), value)
	}
}

func TestIDsOutrankOtherCodesAndCodesOutrankPrices(t *testing.T) {
	x := NewIndex(capacity)
	x.Add([]Text{result(`{"price":129.95,"valid":"2031-04-05","partId":"740012398812"}`)})
	var order []string
	for _, f := range x.Select("", 1000, quarter) {
		order = append(order, f.value)
	}
	assert.Equal(t, []string{"740012398812", "2031-04-05", "129.95"}, order)
}

func TestACallIsKnownByANameOfSeveralWordsButNotByASentence(t *testing.T) {
	assert.Equal(t, "weather(New York): temp: 17", list("New York", 1000, call("weather", `{"city":"New York"}`), result(`{"temp":17}`)))
	assert.Equal(t, "ask: temp: 17", list("Is it warm", 1000, call("ask", `{"text":"Is it warm"}`), result(`{"temp":17}`)))
}
