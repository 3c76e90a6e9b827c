package markup

// The titles of the record's lists.
const (
	ChangesTitle  = "Files changed in hidden steps, latest first:"
	ActsTitle     = "Done, latest first:"
	FailuresTitle = "Failed, with no success since on that file or call:"
	RunsTitle     = "Last run of each command, latest first:"
	LooksTitle    = "Read or looked up, latest first:"
	ValuesTitle   = "Some exact values as they were then; any list may be partial:"

	PathsLine = "- other paths:"
	NamesLine = "- other names:"
)

// PlanTitle heads the plan as it stood after a message.
func PlanTitle(id int) string { return "Plan, as of " + Name(id) + ":" }
