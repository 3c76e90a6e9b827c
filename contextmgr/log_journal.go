package contextmgr

// journal holds what has yet to reach a Store. The zero value keeps nothing.
type journal struct {
	kept    bool
	records []record

	// changed says that there is something to store, if only the status, and
	// rewrite that only a snapshot will do, as when text was erased.
	changed, rewrite bool
}

func (j *journal) note(r record) {
	j.changed = true
	switch {
	case !j.kept || r.Status != nil: // every batch ends with the status anyway
	case r.Expire != nil || r.Erase != nil || r.Forget != 0:
		j.records, j.rewrite = nil, true
	default:
		j.records = append(j.records, r)
	}
}

// rewriteStore has the next write replace all earlier ones, which hold text that has gone.
func (l *log) rewriteStore() { l.journal.rewrite = l.journal.kept }

// startJournal has every change from now on kept for takeJournal. With rewrite,
// what came before has not been stored either.
func (l *log) startJournal(rewrite bool) { l.journal = journal{kept: true, rewrite: rewrite} }

// takeJournal returns the records to store, if any, and whether they are the
// whole log. With compact, they are.
func (l *log) takeJournal(compact bool) (records []record, whole bool) {
	j := l.journal
	l.startJournal(false)
	switch {
	case j.rewrite || j.changed && compact:
		return l.records(), true
	case j.changed:
		return append(j.records, l.statusRecord()), false
	}
	return nil, false
}
