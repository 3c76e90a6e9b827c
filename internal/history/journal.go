package history

// journal holds what has yet to reach a Store. The zero value keeps nothing.
type journal struct {
	kept    bool
	Changes []Change

	// changed says that there is something to store, if only the status, and
	// Rewrite that only a snapshot will do, as when text was erased.
	changed, Rewrite bool
}

func (j *journal) note(c Change) {
	j.changed = true
	if j.kept && c.Status == nil { // Every batch ends with the status anyway.
		j.Changes = append(j.Changes, c)
	}
}

// startPurge comes before text is taken out of the log. No [Change] could take it out
// of the Store, so the whole log is written again.
func (l *Log) startPurge() {
	l.backup.deepen()
	l.Revision++
	l.Journal.Changes = nil
	l.RewriteStore()
}

// RewriteStore has the next write replace all earlier ones, which hold text that has gone.
func (l *Log) RewriteStore() { l.Journal.Rewrite = l.Journal.kept }

// StartJournal has every change from now on kept for TakeJournal. With rewrite,
// what came before has not been stored either.
func (l *Log) StartJournal(rewrite bool) { l.Journal = journal{kept: true, Rewrite: rewrite} }

// HasUnstored reports whether the log holds more than a status that the Store lacks, as
// when a background summary has finished.
func (l *Log) HasUnstored() bool { return len(l.Journal.Changes) > 0 || l.Journal.Rewrite }

// TakeJournal returns the changes to store, if any, and whether they are the
// whole log. With compact, they are.
func (l *Log) TakeJournal(compact bool) (changes []Change, whole bool) {
	j := l.Journal
	l.StartJournal(false)
	switch {
	case j.Rewrite || j.changed && compact:
		return l.Changes(), true
	case j.changed:
		return append(j.Changes, l.StatusChange()), false
	}
	return nil, false
}
