package record

import (
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Change is what a call does to a file: it puts New in the place of Old, once or with
// All everywhere. With no Old, New is added, or is the Whole of the file.
type Change struct {
	File, Old, New string
	All, Whole     bool
}

const (
	oldKeys   = " old oldstring oldtext oldstr "
	newKeys   = " new newstring newtext newstr "
	wholeKeys = " content contents filetext "
)

// Changes returns those that a call's arguments spell out.
func (o Options) Changes(tool, arguments string) (changes []Change) {
	c := o.describe(Text{Tool: tool, Body: arguments}, 0)
	if c.purpose != writes {
		return nil
	}
	if argument(c.args, pathKeys).Str() == "" {
		if c.args.Present() {
			arguments = commandText(c.args)
		}
		return patchChanges(arguments)
	}
	if whole := argument(c.args, wholeKeys); whole.Kind() == rawjson.String {
		return []Change{{File: c.files[0], New: whole.Str(), Whole: among(" write create ", nameWords(c.tool)[0]) && c.args.Len() == 2}}
	}
	edits := []rawjson.Value{c.args}
	for _, edit := range argument(c.args, " edits ").Elements() {
		edits = append(edits, edit)
	}
	for _, edit := range edits {
		if text := argument(edit, newKeys); text.Kind() == rawjson.String {
			all := argument(edit, " replaceall ").Raw() == "true"
			changes = append(changes, Change{File: c.files[0], Old: argument(edit, oldKeys).Str(), New: text.Str(), All: all})
		}
	}
	return changes
}

// patchChanges returns one for each hunk of a patch that starts "*** Begin Patch".
func patchChanges(patch string) (changes []Change) {
	var file string
	var added bool
	var before, after strings.Builder
	endHunk := func() {
		if file != "" && before.String() != after.String() {
			changes = append(changes, Change{File: file, Old: before.String(), New: after.String(), Whole: added})
		}
		before.Reset()
		after.Reset()
	}
	for line := range strings.Lines(patch) {
		switch line[0] {
		case '*':
			endHunk()
			if match := patchedFile.FindStringSubmatch(line); match != nil {
				file, added = plain(strings.TrimSpace(match[1])), strings.HasPrefix(line, "*** Add")
			}
		case '@':
			endHunk()
		case '-':
			before.WriteString(line[1:])
		case '+':
			after.WriteString(line[1:])
		case ' ', '\n':
			before.WriteString(strings.TrimPrefix(line, " "))
			after.WriteString(strings.TrimPrefix(line, " "))
		}
	}
	endHunk()
	return changes
}

// Apply makes the change in a text of its file, if it is plain where.
func (c Change) Apply(text string) (string, bool) {
	if c.Old == "" {
		return text, false
	}
	if found := strings.Count(text, c.Old); found == 0 || found > 1 && !c.All {
		return text, false
	}
	return strings.ReplaceAll(text, c.Old, c.New), true
}
