package contextmgr

// tuning holds the numbers that the planner goes by, each with its reason.
// Shares are of the workspace and sizes are in tokens, unless a name says otherwise.
var tuning = struct {
	heldRoom, recent, leastGain, summarySlack          float64
	keptRoom, keptRoomAtMost, restoredRoom             float64
	keptAtLeast, shortBytes, trivialBytes              int
	capMargin                                          int
	capEarly, capTarget, capKept                       float64
	maskedArgumentBytes                                int
	summary, leastSpan                                 int
	summaryRoom, summaryBudget, estimateMargin         float64
	retryAfterMessages, retryDoublings                 int
	breadcrumbRoom, cacheRead, cacheWrite              float64
	reasonBytes, breadcrumbBytes                       int
	ledgerBudget, ledger, ledgerHidden, ledgerClipped  float64
	smallLedger, largestLedger                         int
	question, statement, statementCoverage, answerRoom float64
	largestRecall, smallestAnswer                      int
	eraseBelow                                         float64
}{
	heldRoom:     1.0 / 4, // with more that cannot go, every turn would be at the trigger
	recent:       0.1,     // an agent works from what it last read and wrote
	leastGain:    0.1,     // less is not worth a summary or a broken cache
	summarySlack: 0.15,    // masking that ends this near the mark spares a call

	keptRoom:       1.0 / 5, // the user's own words are dense, and a summary blurs them
	keptAtLeast:    200,     // a tight budget still holds a few of them
	keptRoomAtMost: 1.0 / 3, // but not to the cost of the work
	restoredRoom:   1.0 / 2, // what was asked for must not be hidden again at once
	shortBytes:     400,     // a rule or a decision fits; a pasted log does not
	trivialBytes:   10,      // "ok" says little without its context

	capMargin: 4,       // one more turn, with its tools, must stay under the cap
	capEarly:  3.0 / 4, // a background summary needs some turns to finish
	capTarget: 1.0 / 2, // the low-water mark in messages
	capKept:   1.0 / 4, // leaves most places for recent messages

	maskedArgumentBytes: 160, // keeps a path or a command

	summary:            256,     // what the default summariser writes at most
	summaryRoom:        1.0 / 8, // a small room cannot plan for that much
	summaryBudget:      1.0 / 2, // a longer one would crowd out the conversation
	leastSpan:          48,      // a summary of less saves nothing
	estimateMargin:     1.1,     // the summariser's own request must not overflow
	retryAfterMessages: 4,       // a failing model is not called on every turn
	retryDoublings:     5,       // but is still tried now and then

	breadcrumbRoom:  1.0 / 3,  // the model's own summary must not crowd out the conversation
	breadcrumbBytes: 16 << 10, // bounds what a runaway reply has stored
	reasonBytes:     400,      // likewise
	cacheRead:       0.1,      // the usual prices, against plain input, where none are given
	cacheWrite:      1.25,

	ledgerBudget:  1.0 / 4, // the ledger is paid for on every request
	ledger:        1.0 / 2, // and must leave room for steps
	ledgerHidden:  1.0 / 3, // and must not give back what hiding saved
	ledgerClipped: 1.0 / 4, // clipped text is about to be lost too
	smallLedger:   24,      // always worth its room
	largestLedger: 8000,    // a longer list stops helping a model

	question:          0.55,    // a question is answered from its quotes
	statement:         0.15,    // quotes are never cached, so a remark gets few
	statementCoverage: 0.5,     // and only if a hidden message covers enough of it
	largestRecall:     2500,    // further hits are seldom right
	answerRoom:        1.0 / 4, // the recall tool's answer should not force an edit
	smallestAnswer:    32,      // reading must get somewhere

	eraseBelow: 1.0 / 4, // of MaxHidden, since each erasure rewrites the store
}

// portion returns a share of n, rounded down. The tiny addend keeps a third of 3 at 1.
func portion(n int, share float64) int { return int(float64(n)*share + 1e-6) }
