package markup

import (
	"fmt"

	"github.com/winnow/winnow/internal/view/rows"
)

// RowsShown goes before the mark of a clip that ends a list.
func RowsShown(shown, all int) string { return fmt.Sprintf("%d of %d items shown ", shown, all) }

func rowCount(t rows.Table) string {
	if t.Lists > 1 {
		return fmt.Sprintf("%d items in %d lists", len(t.Rows), t.Lists)
	}
	return fmt.Sprintf("%d items", len(t.Rows))
}

// RowsMatched heads the rows that a search found.
func RowsMatched(t rows.Table, best, partly, shown int) string {
	heading := fmt.Sprintf("%d of %s match", best, rowCount(t))
	if partly > 0 {
		heading += fmt.Sprintf(" best, and %d more match fewer of the words", partly)
	}
	return heading + fmt.Sprintf("; %d are shown here", shown)
}

// MoreRows says how to go on through the rows that a search found in a message.
func MoreRows(id, left, offset int) string {
	return fmt.Sprintf("\n%d more items match: ask again with the same query, id %s and offset %d.", left, Name(id), offset)
}
