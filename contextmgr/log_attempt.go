package contextmgr

import "slices"

// backup is what it takes to put the log back as it was.
type backup struct {
	log

	// Appending overwrites nothing, so the entries are copied only when some other
	// record is about to.
	values []entry
}

// attempt runs change, and takes back all that it committed unless it says keep.
func (l *log) attempt(change func() (keep bool)) (kept bool) {
	b := &backup{log: *l}
	l.backup = b
	defer func() { l.backup = b.backup }()
	if change() {
		return true
	}
	if l.shape != b.shape {
		*l.indexes = indexes{}
	}
	*l = b.log
	if b.values != nil {
		for i, e := range slices.Concat(l.head, l.entries) {
			*e = b.values[i]
		}
		markUndone(l.edits)
	}
	return false
}

func (b *backup) deepen() {
	for ; b != nil && b.values == nil; b = b.backup {
		b.entries, b.layout.visible = slices.Clone(b.entries), slices.Clone(b.layout.visible)
		b.dropped, b.turns = slices.Clone(b.dropped), slices.Clone(b.turns)
		b.values = make([]entry, 0, len(b.head)+len(b.entries))
		for _, e := range slices.Concat(b.head, b.entries) {
			b.values = append(b.values, *e)
		}
	}
}
