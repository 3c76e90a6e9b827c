package toolbox

import (
	"strings"
	"sync"

	"github.com/winnow/winnow/internal/search"
)

// kindred lists words that may stand for one another in the names of tools. A model asks
// in its own words, and a definition is too short to hold them all.
const kindred = `
create add new make open start post write file insert submit
get read show view fetch retrieve see inspect look check details info display
list all show browse enumerate every overview
search find lookup query locate discover look
update edit change modify set rename rewrite revise alter amend replace adjust
delete remove erase drop discard destroy wipe clear detach unlink abandon
submit send publish post finish finalize
run trigger start execute launch retry rerun restart dispatch
cancel stop abort kill
close resolve dismiss done complete finish settle
reopen unresolve restore
assign delegate hand assignee owner
request ask invite
reply respond answer
copy fork clone duplicate
duplicate same similar
move reorder prioritize reprioritize order rank position
upload push
merge land squash
subscribe subscription watch follow mute ignore unsubscribe unwatch
star bookmark favorite favourite
latest newest recent last
me my myself current authenticated whoami profile
user person people account member collaborator developer
team group
organization org company
permission access collaborator role
issue ticket bug task
sub child subtask parent epic
dependency block blocker depend
comment message note remark
thread conversation discussion
discussion forum
reaction emoji react thumbs like
notification inbox unread ping
label tag category
state status close reopen
title name headline subject rename
body description text content
field attribute property metadata
project board kanban
milestone sprint
repository repo codebase
directory folder tree structure
file document source
snippet gist paste
commit history log
blame author
release version changelog
workflow pipeline ci build job action
log output
alert warning finding
security vulnerability advisory cve
secret credential password token leak
dependency package library
mail email message
event meeting appointment calendar
channel room chat
image picture photo screenshot
row record entry item
table sheet spreadsheet
url link address page
customer client contact
invoice bill payment`

// synonyms maps a term to those of every line that it is on.
var synonyms = sync.OnceValue(func() map[string][]string {
	found := map[string][]string{}
	for line := range strings.Lines(kindred) {
		terms := search.Terms(line)
		for _, term := range terms {
			found[term] = append(found[term], terms...)
		}
	}
	return found
})

var abbreviations = map[string]string{"pr": "pull request", "mr": "merge request", "db": "database", "dm": "direct message", "dir": "directory", "doc": "document", "repo": "repository"}

// spelledOut returns a query with its abbreviations in full.
func spelledOut(query string) string {
	words := strings.Fields(query)
	for i, word := range words {
		if long := abbreviations[strings.TrimSuffix(strings.Trim(strings.ToLower(word), ".,?'"), "s")]; long != "" {
			words[i] = long
		}
	}
	return strings.Join(words, " ")
}
