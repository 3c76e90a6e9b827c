package record

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACallInAScriptIsRecordedAsThatCall(t *testing.T) {
	got := write("", 1000,
		asks("exec", `await tools.update_plan({plan: [{step: "Fix a: b", status: "pending"}]});`), result("{}"),
		asks("exec", `text(await tools.apply_patch("*** Begin Patch\n*** Update File: b.go\n-a\n+b\n"));`), result("{}"),
		asks("exec", `const r = await tools.exec_command({cmd: "cat tax.go"}); text(r.output);`), result("package billing"))
	for _, want := range []string{"- [pending] Fix a: b\n", "- apply_patch on b.go (msg:004)", "- tax.go (msg:006)"} {
		assert.Contains(t, got, want)
	}
}

func TestOtherScriptsAreNotGuessedAt(t *testing.T) {
	for _, script := range []string{
		`await tools.run("a"); await tools.run("b");`,
		`await tools.run("rm " + name);`,
		`await tools.run({cmd: name});`,
		`{"path":"a.js","content":"await tools.run(1)"}`,
	} {
		tool, arguments := calledBy("exec", script)
		assert.Equal(t, []string{"exec", script}, []string{tool, arguments})
	}
}

func FuzzCalledBy(f *testing.F) {
	f.Add(`await tools.run({cmd: "ls \"a\""})`)
	f.Fuzz(func(t *testing.T, script string) {
		tool, _ := calledBy("exec", script)
		assert.Contains(t, "exec "+script, tool)
	})
}
