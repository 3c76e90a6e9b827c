package markup

// The titles of the record's lists.
const (
	FailuresTitle = "Calls whose last answer reads as an error:"
	ChangesTitle  = "Changes asked for, with the tool's last answer, oldest first:"
	RunsTitle     = "Last run of each command, oldest first:"
	MissesTitle   = "Look-ups that failed:"
	ValuesTitle   = "Some values as they were then, oldest first; any list may be partial:"
	LooksTitle    = "Read or looked up, oldest first:"
)

// PlanTitle heads the plan as the agent left it in a message, with the tool's quoted answer.
func PlanTitle(id int, answer string) string {
	return "Plan, as of " + Name(id) + ", which the tool answered with " + answer + ":"
}

// OlderStepsNote ends a record that is followed by steps from before its last message.
const OlderStepsNote = "Some steps shown below came before these. The IDs give the order."
