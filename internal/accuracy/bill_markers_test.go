package accuracy

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// markedBill charges for Anthropic requests as Claude does: a prefix is cached only where
// a marker ends it, and is found only within twenty blocks of a marker.
type markedBill struct {
	counter *Counter
	cached  map[uint64]bool
	total   float64
}

func (b *markedBill) charge(request messages) {
	const lookback = 20
	type prefix struct {
		hash   uint64
		tokens float64
	}
	var hash maphash.Hash
	hash.SetSeed(b.counter.seed)
	var prefixes, marked []prefix
	var size, read, written float64
	for _, m := range request {
		content := rawjson.Of(m.Native)
		if content.Kind() == rawjson.Object {
			content = content.Get("content")
		}
		blocks := slices.Collect(rawjson.OneOrMany(content))
		if content.Kind() == rawjson.String {
			blocks = []rawjson.Value{content}
		}
		texts, length := make([]string, len(blocks)), 0
		for i, block := range blocks {
			texts[i] = string(m.Role) + saidIn(block)
			length += len(texts[i])
		}
		tokens := float64(b.counter.Message(m))
		for i, block := range blocks {
			writeFields(&hash, texts[i])
			size += tokens * float64(len(texts[i])) / float64(length)
			if prefixes = append(prefixes, prefix{hash.Sum64(), size}); !block.Has("cache_control") {
				continue
			}
			for _, p := range prefixes[max(0, len(prefixes)-lookback):] {
				if b.cached[p.hash] {
					read = max(read, p.tokens)
				}
			}
			marked, written = append(marked, prefixes[len(prefixes)-1]), size
		}
	}
	for _, p := range marked {
		b.cached[p.hash] = true
	}
	b.total += read*cacheReadPrice + (written-read)*cacheWritePrice + size - written
}

// saidIn is the same for a string and for a text block that holds it, marked or not.
func saidIn(v rawjson.Value) string {
	var said strings.Builder
	for _, element := range v.Elements() {
		said.WriteString(saidIn(element))
	}
	for key, member := range v.Members() {
		if key != "type" && key != "cache_control" {
			said.WriteString(saidIn(member))
		}
	}
	if v.Kind() < rawjson.Array {
		return v.Raw()
	}
	return said.String()
}

// markedWell puts a careful client's markers on the system prompt, the task, and the
// ends of this request and the last.
func markedWell(body []byte) []byte {
	const marker = `{"type":"ephemeral"}`
	root := rawjson.Of(string(body))
	var asked []rawjson.Value
	for _, m := range root.Get("messages").Elements() {
		if m.Get("role").Str() == "user" {
			asked = append(asked, m.Get("content"))
		}
	}
	if len(asked) > 3 {
		asked = slices.Delete(asked, 1, len(asked)-2)
	}
	var patch rawjson.Patch
	for _, content := range append(asked, root.Get("system")) {
		if content.Kind() == rawjson.String {
			patch.Replace(content, "["+rawjson.NewObject("type", `"text"`, "text", content.Raw(), "cache_control", marker)+"]")
		} else {
			patch.Set(content.Index(content.Len()-1), "cache_control", marker)
		}
	}
	return patch.AppendTo(nil, root)
}

// A marking is a strategy, and who sets its markers.
type marking struct {
	name     string
	strategy Strategy
	client   bool
}

func markings() []marking {
	everything := Strategy{Start: func(Setup) (Manager, error) {
		return func(_ context.Context, turn Turn) (messages, error) { return turn.History, nil }, nil
	}}
	masking := baseline("masking-alone", (*window).mask)
	return []marking{
		{"winnow/cache", Winnow{Cache: true}.Named("winnow"), false},
		{"winnow/client", Winnow{}.Named("winnow"), true},
		{"winnow/none", Winnow{}.Named("winnow"), false},
		{"masking/client", masking, true},
		{"masking/none", masking, false},
		{"everything/client", everything, true},
		{"everything/none", everything, false},
	}
}

// bills returns the usual bill and the one at markers, which differ only in how prompts are charged.
func (k marking) bills(tb testing.TB, replays []Replay) (usual, atMarkers float64) {
	type outcome struct {
		Score
		extra float64
	}
	outcomes, err := inParallel(replays, func(r Replay) (outcome, error) {
		anywhere, marked := newBill(r.Counter), markedBill{counter: r.Counter, cached: map[uint64]bool{}}
		score, err := r.Run(tb.Context(), Strategy{Start: func(setup Setup) (Manager, error) {
			encoded := false // by the strategy, whose messages are then those on the wire
			encode := func(msgs messages) ([]byte, error) {
				body, err := r.Request.Encode(msgs)
				if encoded = true; k.client {
					body = markedWell(body)
				}
				return body, err
			}
			setup.Encode = encode
			manage, err := k.strategy.Start(setup)
			return func(ctx context.Context, turn Turn) (messages, error) {
				encoded = false
				sent, err := manage(ctx, turn)
				onWire := sent
				if err == nil && !encoded {
					body, err := encode(sent)
					assert.NoError(tb, err)
					request, err := wire.ParseRequest(wire.Anthropic, body)
					if err != nil {
						return nil, err
					}
					onWire = request.Messages
				}
				anywhere.charge(sent)
				marked.charge(onWire)
				return sent, err
			}, err
		}})
		return outcome{score, marked.total - anywhere.total}, err
	})
	require.NoError(tb, err)
	var total outcome
	for _, o := range outcomes {
		total.Add(o.Score)
		total.extra += o.extra
	}
	return total.RelativeBill(), total.relative(total.Bill + total.extra)
}

func BenchmarkBillAtMarkers(b *testing.B) {
	for _, work := range Works() {
		if !strings.HasPrefix(work.Name, "coding") {
			continue
		}
		for _, k := range markings() {
			b.Run(work.Name+"/"+k.name, func(b *testing.B) {
				replays := work.Replays(work.recorded(b, HeldOut))
				var usual, atMarkers float64
				for b.Loop() {
					usual, atMarkers = k.bills(b, replays)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(usual, "bill")
				b.ReportMetric(atMarkers, "bill-at-markers")
			})
		}
	}
}

func TestAddedMarkersCostNoMoreThanAClientsOwn(t *testing.T) {
	coding := Works()[0]
	replays := coding.Replays(coding.sampled(t)[:1])
	bills := map[string]float64{}
	for _, k := range markings()[:3] {
		_, bills[k.name] = k.bills(t, replays)
	}
	assert.LessOrEqual(t, bills["winnow/cache"], bills["winnow/client"]*(1+1e-9))
	assert.Less(t, bills["winnow/cache"], bills["winnow/none"]/2)
}

func TestAMarkerLooksBackTwentyBlocks(t *testing.T) {
	block := func(marker string) contextmgr.Message {
		m := contextmgr.User(ten("word"))
		m.Native = `{"content":[{"text":"word"` + marker + `}]}`
		return m
	}
	plain, marked := block(""), block(`,"cache_control":{}`)
	for between, want := range map[int]float64{18: 1 + 19*12.5 + 10, 19: 21*12.5 + 10} {
		b := markedBill{counter: NewCounter(), cached: map[uint64]bool{}}
		b.charge(messages{marked})
		b.charge(append(slices.Repeat(messages{plain}, between+1), marked, plain))
		assert.InDelta(t, 12.5+want, b.total, 1e-9)
	}
}
