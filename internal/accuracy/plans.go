package accuracy

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// todoItem has the fields that the common agents give an item of a to-do list.
type todoItem struct {
	Content, Step, Subject, Status string
	TaskID                         json.Number

	// createdBy is the call whose result gives the item its number.
	createdBy string
}

// todoList follows an agent's list through its calls. TodoWrite and update_plan
// write all of it; TaskCreate and TaskUpdate change one item.
type todoList []todoItem

var taskNumber = regexp.MustCompile(`#(\d+)`)

func (l *todoList) follow(m contextmgr.Message) {
	for _, p := range m.Parts {
		if p.Kind == contextmgr.PartToolCall {
			l.apply(p)
		} else if isResult(p) {
			l.number(p)
		}
	}
}

func (l *todoList) apply(call contextmgr.Part) {
	var arguments struct {
		todoItem
		Todos, Plan todoList
	}
	decode := func() bool { return json.Unmarshal([]byte(call.Text), &arguments) == nil }
	switch name := strings.ToLower(call.Name); {
	case (name == "todowrite" || name == "update_plan") && decode():
		*l = append(arguments.Todos, arguments.Plan...)
	case name == "taskcreate" && decode():
		*l = append(*l, todoItem{Subject: arguments.Subject, TaskID: json.Number(strconv.Itoa(len(*l) + 1)), createdBy: call.CallID})
	case name == "taskupdate" && decode():
		for i := range *l {
			if item := &(*l)[i]; item.TaskID == arguments.TaskID {
				item.Subject, item.Status = cmp.Or(arguments.Subject, item.Subject), cmp.Or(arguments.Status, item.Status)
			}
		}
	}
}

func (l todoList) number(result contextmgr.Part) {
	for i, item := range l {
		if item.createdBy == "" || item.createdBy != result.CallID {
			continue
		}
		if match := taskNumber.FindStringSubmatch(result.Text); match != nil {
			l[i].TaskID = json.Number(match[1])
		}
		l[i].createdBy = ""
	}
}

// open returns the text of each item that is still to be done.
func (l todoList) open() (texts []string) {
	for _, item := range l {
		text := strings.TrimSpace(cmp.Or(item.Content, item.Step, item.Subject))
		if text != "" && item.Status != "completed" && item.Status != "cancelled" && item.Status != "deleted" {
			texts = append(texts, text)
		}
	}
	return texts
}
