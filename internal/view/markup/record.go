package markup

// The titles of the record's lists.
const (
	ChangesTitle  = "Changes asked for, with the tool's last answer, latest first:"
	FailuresTitle = "Calls whose last answer reads as an error:"
	RunsTitle     = "Last run of each command, latest first:"
	LooksTitle    = "Read or looked up, latest first:"
	ValuesTitle   = "Some exact values as they were then; any list may be partial:"

	PathsLine = "- other paths:"
	NamesLine = "- other names:"
)

// PlanTitle heads the plan as the agent left it in a message, with the tool's quoted answer.
func PlanTitle(id int, answer string) string {
	return "Plan, as of " + Name(id) + ", which the tool answered with " + answer + ":"
}
