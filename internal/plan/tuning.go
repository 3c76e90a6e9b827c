package plan

// tuning holds every number that was chosen by measuring. BenchmarkTuning halves and
// doubles each. Bounds that keep a view sane are constants beside their use.
var tuning = struct {
	coldStart, roomForTags                                  float64
	hideAging, fileAging, writeAging, recentAge, leastFree  float64
	briefRoom, shortMessagesRoom, recordBudget, tightRecord float64
	question                                                float64
}{
	coldStart:   0.25, // of the way from the target to the trigger: before that, even a free edit gains too little
	roomForTags: 2000, // tokens: in less, asking the model before each edit costs more than it saves

	hideAging:  0.25,  // how fast a step ages, against its output: a stub loses less
	fileAging:  0.25,  // how fast the reading of a file ages, against other steps
	writeAging: 0.025, // and a step that wrote one: the next edit is often of the same lines
	recentAge:  0.5,   // up to which text is recent, as the step before the newest is
	leastFree:  0.3,   // of the room left to steps: recent ones go only to free so much

	briefRoom:         1.0 / 3, // more would leave too little for the work
	shortMessagesRoom: 1.0 / 5, // the user's own words are dense, and a summary blurs them
	recordBudget:      0.04,    // the record is paid for on every request
	tightRecord:       500,     // tokens: on a tight budget it is all that holds the exact values

	question: 0.65, // of the room: a question in a chat is answered from its quotes
}

// portion returns a share of n, rounded down. The tiny addend keeps a third of 3 at 1.
func portion(n int, share float64) int { return int(float64(n)*share + 1e-6) }
