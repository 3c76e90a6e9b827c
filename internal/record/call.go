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
	looks    purpose = iota // changes nothing, as far as can be told
	runs                    // runs a command
	writes                  // changes files
	acts                    // changes something else
	plans                   // sets or updates the plan
	attaches                // is no call, but a file that came with a message
)

// call is what can be told of a tool call from its name and its arguments.
type call struct {
	id      string
	message int
	purpose purpose
	tool    string
	// key is the same for a repeat of the call.
	key [sha256.Size]byte
	// label names it in the record, and files are those that it reads or writes.
	label string
	files []string
	// command says that it is run by a shell, and search that it looks through files.
	command, search bool
	// arguments are kept of a call that plans or acts.
	arguments string
}

func digest(text string) [sha256.Size]byte { return sha256.Sum256([]byte(text)) }

// These cover the common agents. Keys are compared in lower case, without underscores.
const (
	pathKeys    = " path filepath filename file targetfile notebookpath absolutepath relativepath "
	contentKeys = " content contents new newstring newtext newstr newsource filetext edits patch diff codeedit replacement "
	commandKeys = " command cmd script chars "
	readVerbs   = " get list read search find fetch view show check query lookup describe "
	changeVerbs = " write edit create update delete remove move rename modify set add insert replace save append cancel book send post " +
		"submit return exchange refund pay transfer upload deploy merge close approve assign schedule "
	viewers = " cat sed nl head tail less bat rg grep ag ls tree find fd wc pwd which stat file echo sleep diff show log blame "
)

func among(list string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(list, " "+word+" ") })
}

func argument(args rawjson.Value, keys string) rawjson.Value {
	for key, v := range args.Members() {
		if among(keys, strings.ToLower(strings.ReplaceAll(key, "_", ""))) && v.Present() {
			return v
		}
	}
	return rawjson.Value{}
}

var wordStart = regexp.MustCompile(`\p{Lu}`)

// nameWords splits a tool's name, less the name of its server. There is always one.
func nameWords(tool string) []string {
	name := strings.ToLower(wordStart.ReplaceAllString(tool[strings.LastIndex(tool, "__")+1:], " $0"))
	if words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }); len(words) > 0 {
		return words
	}
	return []string{tool}
}

func (o Options) describe(tool, arguments string) *call {
	tool, arguments = calledBy(tool, arguments)
	args, words := rawjson.Of(arguments), nameWords(tool) // some tools take free text
	path, command := argument(args, pathKeys).Str(), argument(args, commandKeys)
	// Code is a command only for a tool that runs it, and not a booking's code.
	if among(" run exec execute eval python code repl interpreter ", words...) {
		command = argument(args, commandKeys+"code ")
	}
	reads := among(readVerbs, words[0])
	saysChange := !reads && among(changeVerbs, words[0], words[len(words)-1])
	isCommand := command.Present() || among(" stdin ", words...) // which may only wait for a command's output
	changes := slices.Contains(o.Writes, tool) || saysChange && !isCommand

	c := &call{tool: tool, key: digest(tool + arguments), label: callLabel(tool, args, saysChange), command: isCommand}
	if path == "" {
		c.files = patchedFiles(args, arguments)
		c.label = cmp.Or(commandLabel(textOf(command)), c.label)
	}
	switch {
	case slices.Contains(o.Plans, tool) || isPlanning(words, args, saysChange):
		c.purpose, c.arguments = plans, arguments
	case c.files != nil:
		c.purpose = writes
	case path != "" && (changes || !reads && argument(args, contentKeys).Present()):
		c.purpose, c.files = writes, []string{plain(path)}
	case changes:
		c.purpose, c.arguments = acts, arguments
	case path != "" && (hasExtension(path) || among(" read view open cat ", words[0])):
		c.files = []string{plain(path)}
	case path == "" && c.command:
		c.purpose, c.files = readCommand(textOf(command))
	}
	if c.purpose == runs || c.purpose == plans {
		c.key = digest(c.label)
	}
	c.search = c.purpose == looks && c.files == nil && (c.command || path != "" || args.Has("pattern"))
	return c
}

// subject is the file that the call is about, if there is just one, and else its label.
func (c *call) subject() string {
	if len(c.files) == 1 {
		return c.files[0]
	}
	return c.label
}

var dataFile = regexp.MustCompile(`\.(?:[ct]sv|jsonl?|txt|log|xml|ya?ml|pdf|xlsx|docx|eml)$`)

// givesData is false for source code and searches of it, whose names the agent can look up again.
func (c *call) givesData() bool {
	return c.purpose != writes && c.purpose != plans && !c.search && (c.files == nil || dataFile.MatchString(c.subject()))
}

// Files returns those that a call names, and whether it changes files.
func (o Options) Files(tool, arguments string) (files []string, changes bool) {
	c := o.describe(tool, arguments)
	return c.files, c.purpose == writes
}

// About names a call briefly, and gives the files that it reads or writes.
func (o Options) About(tool, arguments string) (name string, files []string) {
	c := o.describe(tool, arguments)
	if len(c.files) == 1 && !strings.HasPrefix(c.label, "`") {
		return plain(tool) + "(" + c.files[0] + ")", c.files
	}
	return c.label, c.files
}

var patchedFile = regexp.MustCompile(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$`)

func patchedFiles(args rawjson.Value, arguments string) (files []string) {
	if strings.Contains(arguments, "*** ") {
		for _, match := range patchedFile.FindAllStringSubmatch(cmp.Or(textOf(args), arguments), -1) {
			files = append(files, plain(strings.TrimSpace(match[1])))
		}
	}
	return files
}

// textOf joins the strings in a value, as those of a command that is given as a list.
func textOf(v rawjson.Value) string {
	var words []string
	for _, member := range v.Members() {
		words = append(words, textOf(member)+"\n")
	}
	for _, element := range v.Elements() {
		words = append(words, textOf(element))
	}
	return v.Str() + strings.Join(words, " ")
}

// A command is the same whatever shell runs it, and however much of its output is kept.
var (
	commandLead = regexp.MustCompile(`^(?:\s*(?:(?:ba|z)?sh -l?c|cd \S+ *(?:&&|;))\s+)+`)
	labelLead   = regexp.MustCompile(`^(?:\s*(?:(?:ba|z)?sh -l?c|cd /\S* *(?:&&|;))\s+)+`) // a relative folder tells commands apart
	commandTail = regexp.MustCompile(`(?: 2>&1| \| (?:head|tail)(?: -n)?(?: -?\d+)?)+$`)
)

// readCommand tells a command that only shows something, and the files that it shows.
func readCommand(command string) (purpose, []string) {
	words := strings.Fields(clip.Head(commandLead.ReplaceAllString(command, ""), 1000))
	if len(words) == 0 || !among(viewers, words[0]) && (len(words) < 2 || !among(" diff show log blame ", words[1])) {
		return runs, nil
	}
	for i, word := range words[1:] {
		if word == "&&" || word[0] == '>' || word == "-i" && words[0] == "sed" || words[i] == "|" && !among(viewers+"sort uniq cut tr awk jq ", word) {
			return runs, nil
		}
	}
	return looks, slices.DeleteFunc(words, func(w string) bool { return strings.ContainsAny(w, "*'|$=\\") || !hasExtension(w) || plain(w) != w })
}

// Lengths in bytes.
const longestCommand, longestArgument, longestLabel = 100, 40, 60

func commandLabel(command string) string {
	if command = clip.Head(strings.TrimSpace(command), 4*longestCommand); command == "" {
		return ""
	}
	command = commandTail.ReplaceAllString(labelLead.ReplaceAllString(command, ""), "")
	return "`" + excerpt(strings.ReplaceAll(command, "`", "'"), longestCommand) + "`"
}

// callLabel names a call by its tool and its pattern, or else its first short arguments.
func callLabel(tool string, args rawjson.Value, changes bool) string {
	short := func(text string) string { return plain(excerpt(text, longestLabel)) }
	if pattern := args.Get("pattern").Str(); pattern != "" && !changes {
		return short(tool) + "(" + short(pattern) + ")"
	}
	var shown []string
	room := longestLabel
	for key, v := range args.Members() {
		value := short(v.Str())
		if v.Kind() == rawjson.Number && shown == nil && !strings.HasPrefix(key, "-") {
			value = plain(key) + " " + v.Raw()
		}
		if value != "" && (shown == nil || len(value) <= min(room, longestArgument)) {
			shown, room = append(shown, value), room-len(value)
		}
	}
	return short(tool) + "(" + strings.Join(shown, ", ") + ")"
}

// excerpt returns the start of text, on one line.
func excerpt(text string, size int) string { return clip.OneLine(clip.Start(text, size)) }

// plain quotes a name or a value that could be read as more than one.
func plain(value string) string {
	if strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`;,(){}"`, r) }) || strings.Contains(value, ": ") {
		return strconv.Quote(value)
	}
	return value
}
