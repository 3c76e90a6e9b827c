package plan

// tuning holds the numbers that the planner goes by, each with its reason.
// Shares are of the workspace and sizes are in tokens, unless a name says otherwise.
var tuning = struct {
	deepestEdit, heldRoom, writesOutlast, leastEdge, leastFree, recent, leastGain, summarySlack, coldEarly float64
	briefRoom, leastRulesRoom, keptRoom, restoredRoom, usefulClipBytes                                     float64
	keptAtLeast, keptAnswers, shortBytes, remarkBytes, followUpBytes, openingMessages, leastSkill          int
	lastingSteps, capMargin, folderRulesBytes                                                              int
	capEarly, capTarget, capKept                                                                           float64
	shortResultBytes, stubBytes                                                                            int
	summary, leastSpan, leastProse                                                                         int
	summaryGrowth, summaryRoom, summaryBudget, proseBudget, estimateMargin                                 float64
	retryAfterMessages, retryDoublings                                                                     int
	pruneNoteRoom, cacheRead, cacheWrite                                                                   float64
	reasonBytes                                                                                            int
	recordBudget, record, recordHidden, recordClipped                                                      float64
	smallRecord, tightRecord, largestRecord                                                                int
	agentQuotes, question, statement, statementCoverage                                                    float64
	leastAgentQuotes, agentMessages, largestRecall                                                         int
	eraseBelow                                                                                             float64
}{
	heldRoom:      1.0 / 4, // with more that cannot go, every turn would be at the trigger
	recent:        0.75,    // of the room left to steps: an agent edits from what it last read and wrote
	leastFree:     0.1,     // of the room left to steps: with less, the next turn is an edit again
	lastingSteps:  4,       // an edit frees room for so many usual steps, and the record leaves twice that
	deepestEdit:   1.45,    // of what the low-water mark would free: that is still the caller's choice
	writesOutlast: 30,      // times as long as other steps: a token of them is quoted far more often
	leastEdge:     1.0 / 3, // of the room left to steps: a smaller piece of a result is little better than a stub
	coldEarly:     0.25,    // an edit that would soon be due anyway
	leastGain:     0.1,     // less is not worth a summary or a broken cache
	summarySlack:  0.15,    // masking that ends this near the mark spares a call

	briefRoom:        1.0 / 3,  // more would leave too little for the work
	leastRulesRoom:   0.1,      // a full brief still leaves room for one folder's rules
	openingMessages:  4,        // rules, the machine's state and a request; in a channel the rest is talk
	leastSkill:       200,      // a skill clipped to less says nothing
	folderRulesBytes: 32 << 10, // harnesses load no more; a longer text only starts like rules
	remarkBytes:      80,       // anything shorter is more likely a follow-up than a task
	followUpBytes:    200,      // nor does a sentence or two take the place of an agent's long task
	keptRoom:         1.0 / 5,  // the user's own words are dense, and a summary blurs them
	keptAtLeast:      200,      // a tight budget still holds a few of them
	keptAnswers:      2,        // an old "yes" has long been acted on
	shortBytes:       400,      // a rule or a decision fits; a pasted log does not
	restoredRoom:     1.0 / 2,  // what was asked for must not be hidden again at once
	usefulClipBytes:  1,        // for each token of room: if less of a part would stay, others give too

	capMargin: 4,       // one more turn, with its tools, must stay under the cap
	capEarly:  3.0 / 4, // a background summary needs some turns to finish
	capTarget: 1.0 / 2, // the low-water mark in messages
	capKept:   1.0 / 4, // leaves most places for recent messages

	shortResultBytes: 300, // a stub would save little of it
	stubBytes:        100, // one telling line

	summary:            256,      // what the default summariser writes at most
	summaryGrowth:      1.0 / 50, // of the budget: working notes grow with it
	leastProse:         400,      // until more has been said in hidden steps, the record stands for them
	proseBudget:        0.08,     // or this much of the budget, which is twice what working notes take
	summaryRoom:        1.0 / 8,  // a small room cannot plan for that much
	summaryBudget:      1.0 / 2,  // a longer one would crowd out the conversation
	leastSpan:          48,       // a summary of less saves nothing
	estimateMargin:     1.1,      // the summariser's own request must not overflow
	retryAfterMessages: 4,        // a failing model is not called on every turn
	retryDoublings:     5,        // but is still tried now and then

	pruneNoteRoom: 1.0 / 3, // the model's own summary must not crowd out the conversation
	reasonBytes:   400,     // likewise
	cacheRead:     0.1,     // the usual prices, against plain input, where none are given
	cacheWrite:    1.25,

	recordBudget:  0.18,    // the record is paid for on every request
	tightRecord:   600,     // but on a tight budget it is all that holds the exact values
	record:        1.0 / 2, // it must leave room for steps
	recordHidden:  1.0 / 3, // and must not give back what hiding saved
	recordClipped: 1.0 / 8, // a result that is cut needs the room more
	smallRecord:   24,      // always worth its room
	largestRecord: 2900,    // a longer list stops helping a model

	question:          0.55, // a question is answered from its quotes
	statement:         0.15, // quotes are never cached, so a remark gets few
	statementCoverage: 0.5,  // and only if a hidden message covers enough of it
	agentQuotes:       0.04, // an agent needs the room for its files, and has the record
	leastAgentQuotes:  300,  // but a question gets one whole quote
	agentMessages:     50,   // with no call among so many, it is a chat
	largestRecall:     2500, // further hits are seldom right

	eraseBelow: 1.0 / 4, // of MaxHidden, since each erasure rewrites the store
}

// portion returns a share of n, rounded down. The tiny addend keeps a third of 3 at 1.
func portion(n int, share float64) int { return int(float64(n)*share + 1e-6) }
