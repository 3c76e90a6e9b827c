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
	switch {
	case !j.kept || c.Status != nil: // every batch ends with the status anyway
	case c.Expire != nil || c.Erase != nil || c.Forget != 0:
		j.Changes, j.Rewrite = nil, true
	default:
		j.Changes = append(j.Changes, c)
	}
}

// RewriteStore has the next write replace all earlier ones, which hold text that has gone.
func (l *Log) RewriteStore() { l.Journal.Rewrite = l.Journal.kept }

// StartJournal has every change from now on kept for TakeJournal. With rewrite,
// what came before has not been stored either.
func (l *Log) StartJournal(rewrite bool) { l.Journal = journal{kept: true, Rewrite: rewrite} }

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
