package plan

// Tuning returns the numbers that were chosen by measuring, by name.
func Tuning() map[string]*float64 {
	t := &tuning
	return map[string]*float64{
		"hideAging": &t.hideAging, "coldStart": &t.coldStart, "fileAging": &t.fileAging, "writeAging": &t.writeAging, "recentAge": &t.recentAge, "leastFree": &t.leastFree,
		"briefRoom": &t.briefRoom, "shortMessagesRoom": &t.shortMessagesRoom, "recordBudget": &t.recordBudget,
		"tightRecord": &t.tightRecord, "question": &t.question, "roomForTags": &t.roomForTags,
	}
}
