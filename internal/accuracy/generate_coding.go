package accuracy

import (
	"fmt"
	"strings"
)

type sourceFile struct {
	path, text string
	functions  []string
}

// writeCoding has an agent plan, read, edit and test its way through a series of
// tasks. Its edits use functions that it read, some of them long before.
func writeCoding(s *script) {
	const files, tasks = 40, 9
	project, paths := make([]sourceFile, files), make([]string, files)
	for i := range project {
		project[i] = s.sourceFile()
		paths[i] = project[i].path
	}
	s.system("You are a coding agent. Read before you edit, and run the tests afterwards.")
	var read []sourceFile
	for task := range tasks {
		ticket := fmt.Sprintf("BUG-%d", 1000+s.IntN(9000))
		s.user("Please fix %s: the %s %s.", ticket, s.oneOf(nouns), s.oneOf("is lost on restart|is counted twice|never expires|leaks memory"))
		if task == 0 {
			s.call("shell", map[string]string{"command": "git ls-files"}, strings.Join(paths, "\n"))
		}
		s.plan(ticket, "pending")
		for range 2 + s.IntN(2) {
			file := pick(s, project)
			s.call("read", map[string]string{"path": file.path}, file.text)
			read = append(read, file)
		}
		for range 2 {
			file := read[max(0, len(read)-1-s.IntN(3))]
			signature := "func " + pick(s, file.functions) + "(ctx context.Context, id string) error {"
			s.call("edit", map[string]string{
				"path": file.path, "old_string": signature,
				"new_string": fmt.Sprintf("%s\n\tif err := %s(ctx, id); err != nil {\n\t\treturn err\n\t}", signature, pick(s, pick(s, read).functions)),
			}, "Edited.")
		}
		s.call("shell", map[string]string{"command": "make test"}, s.testLog())
		s.call("shell", map[string]string{"command": "git commit -am 'Fix " + ticket + "'"}, fmt.Sprintf("[main %07x] Fix", s.IntN(1<<28)))
		s.plan(ticket, "completed")
		s.say("That is fixed and committed. The tests pass.")
	}
	s.user("Thank you.")
}

func (s *script) plan(ticket, status string) {
	var todos []map[string]string
	for _, item := range []string{"Find the cause of ", "Mend and test ", "Commit the fix for "} {
		todos = append(todos, map[string]string{"content": item + ticket, "status": status})
	}
	s.call("TodoWrite", map[string]any{"todos": todos}, "Noted.")
}

const (
	nouns = "session|invoice|cursor|token|queue|lease|report|batch|account|webhook|schema|upload|quota|route|digest|shard"
	verbs = "load|store|merge|check|renew|parse|flush|split|index|close"
)

func (s *script) name() string {
	title := func(w string) string { return strings.ToUpper(w[:1]) + w[1:] }
	return s.oneOf(verbs) + title(s.oneOf(nouns)) + title(s.oneOf(nouns))
}

func (s *script) sourceFile() sourceFile {
	folder := s.oneOf(nouns)
	file := sourceFile{path: fmt.Sprintf("internal/%s/%s_%s.go", folder, s.oneOf(verbs), s.oneOf(nouns))}
	var text strings.Builder
	fmt.Fprintf(&text, "package %s\n", folder)
	for range 6 + s.IntN(10) {
		name, noun := s.name(), s.oneOf(nouns)
		file.functions = append(file.functions, name)
		fmt.Fprintf(&text, "\n// %s must hold the %s's lock while it runs.\nfunc %[1]s(ctx context.Context, id string) error {\n", name, noun)
		for range 2 + s.IntN(3) {
			fmt.Fprintf(&text, "\tif err := %s.%s(ctx, id, %d); err != nil {\n\t\treturn fmt.Errorf(\"%[2]s the %[1]s: %%w\", err)\n\t}\n",
				noun, s.oneOf(verbs), s.IntN(500))
		}
		text.WriteString("\treturn nil\n}\n")
	}
	file.text = text.String()
	return file
}

func (s *script) testLog() string {
	var log strings.Builder
	for range 20 + s.IntN(30) {
		fmt.Fprintf(&log, "--- PASS: Test_%s (%.2fs)\n", s.name(), s.Float64())
	}
	return log.String()
}
