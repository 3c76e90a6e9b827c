package prune_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/prune"
)

const (
	echoedTag = "[msg:007][tokens:114][tally:2310]"
	directive = "<prune_suggestions>\n  <context_summary>Kept.</context_summary>\n" +
		"  <suggestion id=\"msg:002\" confidence=\"0.9\" reason=\"used\" />\n</prune_suggestions>"
)

var pruner = &prune.Suggested{}

var stripped = map[string]struct{ reply, want string }{
	"block at the end":            {"Done.\n\n" + directive + "\n", "Done."},
	"block on the same line":      {"Done. " + directive, "Done."},
	"block with no space":         {"Done." + directive, "Done."},
	"block first":                 {directive + "\n\nDone.", "Done."},
	"block in the middle":         {"One.\n\n" + directive + "\n\nTwo.", "One.\n\nTwo."},
	"block alone":                 {" " + directive + "\n", ""},
	"two blocks":                  {"One.\n" + directive + "\n" + directive + "\nTwo.\n", "One.\nTwo.\n"},
	"Windows line ends":           {"One.\r\n\r\n" + directive + "\r\nTwo.", "One.\r\n\r\nTwo."},
	"upper case":                  {"Done.\n" + strings.ToUpper(directive), "Done."},
	"empty block":                 {"Done. <prune_suggestions />", "Done."},
	"bare text inside":            {"Done.\n<prune_suggestions>None</prune_suggestions>", "Done."},
	"attribute on the block":      {"Done.\n<prune_suggestions count=\"0\"></prune_suggestions >", "Done."},
	"fenced":                      {"Done.\n\n```xml\n" + directive + "\n```\n", "Done."},
	"fenced in the middle":        {"One.\n```\n" + directive + "\n```\nTwo.", "One.\nTwo."},
	"fenced on one line":          {"Done. ```" + directive + "```", "Done."},
	"fenced and cut off":          {"Done.\n```xml\n<prune_suggestions>\n<sugg", "Done."},
	"fence with more in it":       {"```xml\n" + directive + "\n<a/>\n```", "```xml\n<a/>\n```"},
	"after a code block":          {"```go\nx := `a`\n```\n" + directive, "```go\nx := `a`\n```"},
	"between code blocks":         {"```\na\n```\n" + directive + "\n```\nb\n```", "```\na\n```\n```\nb\n```"},
	"after a stray backtick":      {"It`s done. " + directive, "It`s done."},
	"mention, then a block":       {"I write `<prune_suggestions>` to forget. Like so.\n" + directive, "I write `<prune_suggestions>` to forget. Like so."},
	"closing tag in a reason":     {`Done. <prune_suggestions><suggestion id="2" reason="a </prune_suggestions> b"/></prune_suggestions>`, "Done."},
	"never closed":                {"<prune_suggestions>\n<suggestion id=\"2\"/>\n\nThe answer is 12.", "The answer is 12."},
	"opening tag alone":           {"It opens with:\n<prune_suggestions>\nand that is all.\n\nAt nine.", "It opens with:\nand that is all.\n\nAt nine."},
	"opening tag in a fence":      {"```xml\n<prune_suggestions>\n```\n\nAt nine.", "At nine."},
	"opening tag, then HTML":      {"<prune_suggestions>\n<p>At nine.</p>", "<p>At nine.</p>"},
	"opening tag, then a block":   {"<prune_suggestions>\nAt nine.\n" + directive, "At nine."},
	"opening tag, then a mention": {"<prune_suggestions>\nends in `</prune_suggestions>`.", "ends in `</prune_suggestions>`."},
	"long answer, closed late":    {"<prune_suggestions>\n" + strings.Repeat("Nine. ", 120) + "\n</prune_suggestions>", strings.Repeat("Nine. ", 119) + "Nine."},
	"answer on the next line":     {"<prune_suggestions>\n<suggestion id=\"2\"/>\nAt nine.", "At nine."},
	"answer amid the elements":    {"<prune_suggestions>\n<suggestion id=\"2\"/>\n\nAt nine.\n<suggestion id=\"3\"/>\n</prune_suggestions>", "At nine."},
	"suggestion never closed":     {"<prune_suggestions>\n<suggestion id=\"2\n\nAt nine.", "At nine."},
	"summary never closed":        {"<prune_suggestions>\n<context_summary>Kept.\n\nAt nine.", "At nine."},
	"summary in paragraphs":       {"Done.\n" + strings.Replace(directive, "Kept.", "One.\n\nTwo.", 1), "Done."},
	"cut off after paragraphs":    {"Done.\n<prune_suggestions>\n<context_summary>One.\n\nTwo.</context_su", "Done."},
	"name misspelt":               {strings.ReplaceAll(directive, "prune_suggestions", "prune-suggestion") + "\nAt nine.", "At nine."},
	"closing tag misspelt":        {strings.Replace(directive, "/prune_suggestions", "/prune", 1) + " At nine.", "At nine."},
	"closing tag with no slash":   {strings.Replace(directive, "/prune", "prune", 1) + "\nAt nine.", "At nine."},
	"brackets missing":            {strings.ReplaceAll(directive, "suggestions>", "suggestions") + "\nAt nine.", "At nine."},
	"opening tag missing":         {"Done.\n<suggestion id=\"msg:002\" />\n</prune_suggestions>", "Done."},
	"closed twice":                {directive + "\n</prune_suggestions>\nAt nine.", "At nine."},
	"tag written loosely":         {"[msg:007][tokens: ~114][tally:2,310 At nine.", "At nine."},
	"cut off in the block":        {"Done.\n" + directive[:70], "Done."},
	"cut off in the name":         {"Done.\n<prune_sugg", "Done."},
	"tag first":                   {echoedTag + "\nHello.", "Hello."},
	"tag and a space":             {echoedTag + " Hello.", "Hello."},
	"two tags":                    {echoedTag + "\n" + echoedTag + "\n    indented", "    indented"},
	"tag in a sentence":           {"One " + echoedTag + " two.", "One two."},
	"tag last":                    {"Hello.\n" + echoedTag, "Hello."},
	"tag without a tally":         {"Hello. [msg:7][tokens:3]", "Hello."},
	"ID first":                    {"[msg:008] Hello.", "Hello."},
	"tag cut off":                 {"Hello. [msg:007][tokens:114][tal", "Hello."},
	"last bracket wrong":          {"[msg:007][tokens:114][tally:2310>\nHello.", "Hello."},
	"inner brackets wrong":        {"Hello. [msg:007)(tokens:114}[tally:2310】", "Hello."},
	"first bracket wrong":         {"<msg:007][tokens:114][tally:2310] Hello.", "Hello."},
	"round brackets":              {"(msg:007)(tokens:114)(tally:2310)\nHello.", "Hello."},
	"wide brackets":               {"【msg:007】【tokens:114】【tally:2310】\n你好。", "你好。"},
	"wide brackets in a sentence": {"はい。 ［msg:007］（tokens:114）【tally:2310】 そうです。", "はい。 そうです。"},
	"wide brackets, cut off":      {"你好。【msg:007】【tokens:114】【tal", "你好。"},
	"bracket missing":             {"[msg:007[tokens:114] [tally:2310]\nHello.", "Hello."},
	"tag after a code block":      {"```\na\n```\n" + echoedTag, "```\na\n```"},
	"tag inside a tag":            {"a [" + echoedTag + "msg:1][tokens:2]", "a [ msg:1][tokens:2]"},
}

var untouched = []string{
	"", " \n", "Plain text.\n\n", "a < b, x[0] and <p>", "ends in <", "ends in [m", "é界🙂\xff",
	"```go\nfunc main() {}\n```\n", "```", "``` \n```",
	"Use `<prune_suggestions>` for that.",
	"``" + strings.ReplaceAll(directive, "\n", "") + "`` is the form.",
	"A <prune_suggestions> block ends with </prune_suggestions>, always.",
	"<prune_suggestions> is the name.",
	"It is called <prune_suggestions>\nand it is hidden.",
	"<prune_tree> and <prune_suggestions_v2>",
	"Tags look like `" + echoedTag + "`.",
	"You said so in [msg:007], and in [msg:009]",
	"log [msg: hello]", "【注意】见【msg:007】（上文）", "ends in 【", "see [msg:007]【",
	"[msg:42] is the one that failed.", "(msg:007) has it, as has f(msg:7", "log.Print({msg:1})",
	"```go\n" + echoedTag + "\nx := 1 // " + echoedTag + "\n```", `want := "` + echoedTag + `"`,
	"<context_summary>Asked for by the user.</context_summary>\n<suggestion id=\"1\">Rest.</suggestion>",
}

func stream(chunks ...string) string {
	var f prune.Filter
	var out strings.Builder
	for _, chunk := range chunks {
		out.WriteString(f.Write(chunk))
	}
	return out.String() + f.Flush()
}

func chunked(text string, size func() int) []string {
	var chunks []string
	for text != "" {
		n := min(size(), len(text))
		chunks, text = append(chunks, text[:n]), text[n:]
	}
	return chunks
}

func checkAgreement(t *testing.T, reply string, seed uint64) {
	t.Helper()
	want := pruner.Strip(reply)
	rng := rand.New(rand.NewPCG(seed, 0))
	require.Equal(t, want, stream(reply), "whole: %q", reply)
	require.Equal(t, want, stream(chunked(reply, func() int { return 1 })...), "by byte: %q", reply)
	require.Equal(t, want, stream(chunked(reply, func() int { return rng.IntN(20) })...), "chunked: %q", reply)
	require.Equal(t, want, pruner.Strip(want), "stripped twice: %q", reply)
}

func TestMarkupIsRemovedAtEverySplit(t *testing.T) {
	for name, tc := range stripped {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, tc.want, pruner.Strip(tc.reply))
			for i := range len(tc.reply) {
				require.Equal(t, tc.want, stream(tc.reply[:i], tc.reply[i:]), "split at %d", i)
			}
			checkAgreement(t, tc.reply, 1)
		})
	}
}

func TestProseIsUntouched(t *testing.T) {
	for _, reply := range untouched {
		assert.Equal(t, reply, pruner.Strip(reply))
		assert.Empty(t, pruner.Propose(reply, nil).Suggestions, reply)
		checkAgreement(t, reply, 1)
	}
}

func TestStripDoesNotAllocateWithoutMarkup(t *testing.T) {
	reply := strings.Repeat("if a[i] < b { `x` }\n", 100)
	assert.Zero(t, testing.AllocsPerRun(10, func() { pruner.Strip(reply) }))
}

func TestFilterPassesTextOnAtOnce(t *testing.T) {
	var f prune.Filter
	assert.Equal(t, "Hello", f.Write("Hello"))
	assert.Equal(t, ", a", f.Write(", a <"))
	assert.Equal(t, " < b", f.Write(" b\n"))
	assert.Equal(t, "\n", f.Flush())
}

func TestFlushReadiesTheFilterForAnotherReply(t *testing.T) {
	var f prune.Filter
	f.Write("One. <prune_suggestions><sugg")
	f.Flush()
	assert.Equal(t, "Two.", f.Write("Two."))
}

func TestFilterHoldsLittleBack(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	for _, start := range []string{"", "a [msg:", "a <prune_suggestions", "a <prune_suggestions x=", "a <prune_suggestions>", "```"} {
		for _, unit := range []string{" ", "\n", "`", "[", "<", "1", "x", "``` "} {
			if strings.HasSuffix(start, ">") && unit == "<" {
				continue
			}
			var f prune.Filter
			held := len(start) - len(f.Write(start))
			for range 3000 {
				held += len(unit) - len(f.Write(unit))
				require.Less(t, held, 1024, "%q and then %q", start, unit)
			}
		}
	}
}

var fragments = []string{
	directive, echoedTag, "<prune_suggestions>", "</prune_suggestions>", "<prune_suggestions/>", "<prune_suggestions",
	"<prune_", "suggestions>", "<suggestion id=", "/>", "</context_summary>", "[msg:", "[msg:7]", "[tokens:1]", "[tally:2]",
	"(msg:", "【msg:", "【tokens:1】", "【", "】", "(tally:3", ")", "(", "[msg:007]", "[t", "7]", "[", "<", ">", "`", "``", "```", "```xml", " ", "\n", "\n\n", "\"", "a", "x=", "é",
	"<context_summary>", "<suggestion", ` id="msg:`, "</prune", "<prune-suggestion", "[tokens:", "~", strings.Repeat("a", 630),
	strings.Repeat(" ", 127), strings.Repeat("`", 15),
}

func TestStripAndFilterAgreeOnRandomReplies(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(30_000) {
		var reply strings.Builder
		for range rng.IntN(10) {
			reply.WriteString(fragments[rng.IntN(len(fragments))])
		}
		checkAgreement(t, reply.String(), seed)
	}
}

func FuzzFilter(f *testing.F) {
	for _, tc := range stripped {
		f.Add(tc.reply, uint64(1))
	}
	for _, reply := range untouched {
		f.Add(reply, uint64(2))
	}
	f.Fuzz(checkAgreement)
}
