package record

import (
	"cmp"
	pathpkg "path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/gist"
)

// Change is what a call does to a file: it puts New in the place of Old, once or with
// All everywhere. With no Old, New is added, or is the Whole of the file. With neither,
// the file was removed or changed in some other way.
type Change struct {
	File, Old, New string
	All, Whole     bool

	// A hunk is of whole lines, somewhere after its heading.
	hunk    bool
	heading string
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
	for key, v := range c.args.Members() {
		// An unknown flag may ask for a dry run, or make a pattern of the old text.
		if v.Raw() == "true" && !strings.EqualFold(strings.ReplaceAll(key, "_", ""), "replaceall") {
			return nil
		}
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
	var file, heading string
	var added bool
	var before, after strings.Builder
	endHunk := func() {
		if file != "" && before.String() != after.String() {
			changes = append(changes, Change{File: file, Old: before.String(), New: after.String(), Whole: added, hunk: true, heading: heading})
		}
		before.Reset()
		after.Reset()
	}
	for line := range strings.Lines(patch) {
		switch line[0] {
		case '*':
			endHunk()
			if match := patchedFile.FindStringSubmatch(line); match != nil {
				if strings.HasPrefix(line, "*** Move") {
					changes = append(changes, Change{File: file})
				}
				file, added, heading = plain(strings.TrimSpace(match[1])), strings.HasPrefix(line, "*** Add"), ""
				if strings.HasPrefix(line, "*** Delete") {
					changes = append(changes, Change{File: file})
				}
			}
		case '@':
			endHunk()
			heading = strings.TrimSpace(line[strings.LastIndex(line, "@@")+len("@@"):])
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

// longestEdited bounds a text, which each edit of all its matches could double.
const longestEdited = 4 << 20

// Apply makes the change in a text of its file, if it is plain where.
func (c Change) Apply(text string) (string, bool) {
	old, replacement := c.Old, c.New
	if strings.Contains(text, "\r\n") && !strings.Contains(old+replacement, "\r") {
		old, replacement = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	start := strings.Index(text, c.heading)
	if old == "" || start < 0 {
		return text, false
	}
	start = strings.LastIndexByte(text[:start], '\n') + 1
	var lead string
	if c.hunk {
		lead = "\n"
	}
	rest := lead + text[start:]
	found := strings.Count(rest, lead+old)
	if found == 0 || found > 1 && !c.All || len(text)+found*(len(replacement)-len(old)) > longestEdited {
		return text, false
	}
	return text[:start] + strings.ReplaceAll(rest, lead+old, lead+replacement)[len(lead):], true
}

// Failed reports whether a result's text says that its call did not work. That of a
// file that was read may say anything.
func (o Options) Failed(tool, arguments, result string) bool {
	c := o.describe(Text{Tool: tool, Body: arguments}, 0)
	if c.purpose != writes && c.purpose != acts {
		return (c.files == nil || strings.HasPrefix(c.label, "`")) && gist.Failed(result)
	}
	echoes := c.strings()
	for i, echo := range echoes {
		echoes[i], _, _ = strings.Cut(echo, "\n") // only the result's first line is read
	}
	return gist.Refused(result, echoes...)
}

// MayChange reports whether a call names a file, and does more than look.
func (o Options) MayChange(tool, arguments, file string) bool {
	name := pathpkg.Base(CleanPath(file))
	if !strings.Contains(arguments, name) {
		return false
	}
	c := o.describe(Text{Tool: tool, Body: arguments}, 0)
	words := strings.FieldsFunc(cmp.Or(commandText(c.args), arguments), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`,()<>;&|=", r) })
	return (c.purpose == runs || c.purpose == acts) && slices.ContainsFunc(words, func(word string) bool { return SameFile(CleanPath(word), CleanPath(file)) })
}

// CleanPath returns a call's file in one spelling, for comparing.
func CleanPath(file string) string {
	if unquoted, err := strconv.Unquote(file); err == nil {
		file = unquoted
	}
	return pathpkg.Clean(strings.ReplaceAll(file, `\`, "/"))
}

// IsAbsolute takes a clean path of any system.
func IsAbsolute(file string) bool {
	return strings.HasPrefix(file, "/") || strings.Index(file, ":/") == 1
}
