package record

import (
	"cmp"
	"crypto/sha256"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/clip"
)

// purpose is what a call is for.
type purpose int8

const (
	looks  purpose = iota // changes nothing, as far as can be told
	runs                  // runs a command
	writes                // changes files
	acts                  // changes something else
	plans                 // sets or updates the plan
)

// call is what can be told of a tool call from its name and its arguments.
type call struct {
	message int
	purpose purpose
	tool    string
	args    rawjson.Value

	// label names it in the record, and files are those that it reads or writes.
	label string
	files []string

	// command says that it is run by a shell, and search that it looks through files.
	command, search bool
}

// source describes the call's result, or returns nil if that is source code or a
// search of it, whose names the agent can look up again.
func (c *call) source(message int) *source {
	from := &source{name: c.label, message: message, call: c.digest(), repeatable: c.command || c.files != nil}
	if len(c.files) == 1 {
		from.name = c.files[0]
	}
	if c.purpose == writes || c.purpose == plans || c.search || c.files != nil && !dataFile.MatchString(from.name) {
		return nil
	}
	return from
}

func (c *call) digest() digest { return sha256.Sum256([]byte(c.tool + c.args.Raw())) }

var dataFile = regexp.MustCompile(`\.(?:[ct]sv|jsonl?|txt|log|xml|ya?ml|pdf|xlsx|docx|eml)$`)

var patchedFile = regexp.MustCompile(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$`)

// These cover the common agents. Keys are compared in lower case, without
// underscores.
const (
	pathKeys    = " path filepath filename file targetfile notebookpath absolutepath relativepath "
	contentKeys = " content contents new newstring newtext newstr newsource filetext edits patch diff codeedit replacement "
	commandKeys = " command cmd script chars "
	readVerbs   = " get list read search find fetch view show check query lookup describe "
	changeVerbs = " write edit create update delete remove move rename modify set add insert replace save append cancel book send post " +
		"submit return exchange refund pay transfer upload deploy merge close approve assign schedule "
	viewers = " cat sed nl head tail less bat rg grep ag ls tree find fd wc pwd which stat file echo sleep diff show log blame "
)

func among(words, word string) bool { return word != "" && strings.Contains(words, " "+word+" ") }

func argument(args rawjson.Value, keys string) rawjson.Value {
	for key, v := range args.Members() {
		if among(keys, strings.ToLower(strings.ReplaceAll(key, "_", ""))) && v.Present() {
			return v
		}
	}
	return rawjson.Value{}
}

func (o Options) describe(t Text, message int) *call {
	t = calledBy(t)
	args, _ := rawjson.Parse(t.Body) // some tools take free text
	c := &call{message: message, tool: t.Tool, args: args, label: label(t.Tool, t.Body)}
	path, command := argument(args, pathKeys).Str(), commandOf(t.Tool, args)
	changes := slices.Contains(o.Writes, t.Tool) || !command.Present() && namesAChange(t.Tool)
	if path == "" {
		c.files = patchedFiles(args, t.Body)
	}
	switch {
	case slices.Contains(o.Plans, t.Tool) || isPlanning(t.Tool, args):
		if c.purpose = plans; !args.Present() {
			c.args = rawjson.Of(rawjson.Quote(t.Body))
		}
	case c.files != nil:
		c.purpose = writes
	case path != "" && (changes || argument(args, contentKeys).Present() && !among(readVerbs, nameWords(t.Tool)[0])):
		c.purpose, c.files = writes, []string{plain(path)}
	case changes:
		c.purpose = acts
	case path != "" && (hasExtension(path) || among(" read view open cat ", nameWords(c.tool)[0])):
		c.files = []string{plain(path)}
	case path == "" && command.Present():
		c.purpose, c.files = readCommand(commandText(command))
	}
	c.command = command.Present()
	c.search = c.purpose == looks && c.files == nil && (c.command || path != "" || args.Has("pattern"))
	return c
}

// commandOf returns the argument that is run. Code is that only for a tool that runs
// it, and not a booking's code.
func commandOf(tool string, args rawjson.Value) rawjson.Value {
	if slices.ContainsFunc(nameWords(tool), func(w string) bool { return among(" run exec execute eval python code repl interpreter ", w) }) {
		return argument(args, commandKeys+"code ")
	}
	return argument(args, commandKeys)
}

func patchedFiles(args rawjson.Value, body string) (files []string) {
	if !strings.Contains(body, "*** ") {
		return nil
	}
	if args.Present() {
		body = commandText(args)
	}
	for _, match := range patchedFile.FindAllStringSubmatch(body, -1) {
		files = append(files, plain(strings.TrimSpace(match[1])))
	}
	return files
}

// commandText joins the strings of a command, which may be given as a list.
func commandText(v rawjson.Value) string {
	var words []string
	for _, member := range v.Members() {
		words = append(words, commandText(member)+"\n")
	}
	for _, element := range v.Elements() {
		words = append(words, commandText(element))
	}
	return v.Str() + strings.Join(words, " ")
}

// A command is the same whatever shell runs it, and however much of its output is kept.
var (
	commandLead = regexp.MustCompile(`^(?:\s*(?:(?:ba|z)?sh -l?c|cd \S+ *(?:&&|;))\s+)+`)
	labelLead   = regexp.MustCompile(`^(?:\s*(?:(?:ba|z)?sh -l?c|cd /\S* *(?:&&|;))\s+)+`) // a relative folder tells commands apart
	commandTail = regexp.MustCompile(`(?: 2>&1| \| (?:head|tail)(?: -n)?(?: -?\d+)?)+$`)
)

// readCommand tells a command that only shows something, and the file if it is one.
func readCommand(command string) (purpose, []string) {
	words := strings.Fields(clip.Head(commandLead.ReplaceAllString(command, ""), 1000))
	if len(words) == 0 || !among(viewers, words[0]) && (len(words) < 2 || !among(" diff show log blame ", words[1])) ||
		slices.ContainsFunc(words, func(w string) bool { return w == "-i" && words[0] == "sed" || w == "&&" || w[0] == '>' }) {
		return runs, nil
	}
	for i, word := range words[1:] {
		if words[i] == "|" && !among(viewers+"sort uniq cut tr awk jq ", word) {
			return runs, nil
		}
	}
	return looks, slices.DeleteFunc(words, func(w string) bool { return strings.ContainsAny(w, "*'|$=\\") || !hasExtension(w) || plain(w) != w })
}

// nameWords splits a tool's name, less the name of its server.
func nameWords(tool string) []string {
	if i := strings.LastIndex(tool, "__"); i >= 0 {
		tool = tool[i+2:]
	}
	var spaced strings.Builder
	for _, r := range tool {
		if unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	words := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return []string{""}
	}
	return words
}

func namesAChange(tool string) bool {
	words := nameWords(tool)
	return !among(readVerbs, words[0]) && (among(changeVerbs, words[0]) || among(changeVerbs, words[len(words)-1]))
}

// Lengths in bytes.
const longestCommand, longestArgument, longestLabel = 100, 40, 60

// label names a call briefly: by its command or its pattern, or else by the tool and the first
// short arguments.
func label(tool, arguments string) string {
	args, _ := rawjson.Parse(arguments)
	if command := strings.TrimSpace(commandText(commandOf(tool, args))); command != "" && !argument(args, pathKeys).Present() {
		command = commandTail.ReplaceAllString(labelLead.ReplaceAllString(clip.Head(command, 4*longestCommand), ""), "")
		return "`" + excerpt(strings.ReplaceAll(command, "`", "'"), longestCommand) + "`"
	}
	if pattern := args.Get("pattern").Str(); pattern != "" && !namesAChange(tool) {
		return plain(excerpt(tool, longestLabel)) + "(" + plain(excerpt(pattern, longestLabel)) + ")"
	}
	var shown []string
	room := longestLabel
	for key, v := range args.Members() {
		value := cmp.Or(v.Str(), v.Raw())
		switch {
		case v.Kind() == rawjson.Number && len(shown) == 0 && !strings.HasPrefix(key, "-"):
			value = plain(key) + " " + value
		case v.Kind() != rawjson.String || len(value) > longestArgument && len(shown) > 0 || v.Str() == "":
			continue
		default:
			value = plain(excerpt(value, longestLabel))
		}
		if room -= len(value); room < 0 && len(shown) > 0 {
			break
		}
		shown = append(shown, value)
	}
	return plain(excerpt(tool, longestLabel)) + "(" + strings.Join(shown, ", ") + ")"
}

// excerpt returns the start of text, on one line.
func excerpt(text string, size int) string {
	short := strings.Join(strings.Fields(clip.Head(text, size)), " ")
	if len(text) > size {
		return short + "…"
	}
	return short
}

// plain quotes a name or a value that could be read as more than one.
func plain(value string) string {
	if strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`;,(){}"`, r) }) || strings.Contains(value, ": ") {
		return strconv.Quote(value)
	}
	return value
}

// Files returns those that a call names, and whether it changes files.
func (o Options) Files(tool, arguments string) (files []string, changes bool) {
	c := o.describe(Text{Tool: tool, Body: arguments}, 0)
	return c.files, c.purpose == writes
}

func isJSON(result string) bool {
	return strings.HasPrefix(result, "{") || strings.HasPrefix(result, "[")
}

// About names a call briefly, and gives the files that it reads or writes.
func (o Options) About(tool, arguments string) (name string, files []string) {
	c := o.describe(Text{Tool: tool, Body: arguments}, 0)
	if len(c.files) == 1 && !strings.HasPrefix(c.label, "`") {
		return plain(tool) + "(" + c.files[0] + ")", c.files
	}
	return c.label, c.files
}
