package transport

import (
	"cmp"
	"fmt"
	"strings"
)

func checkBudgets(cfg Config) error {
	for model, budget := range cfg.ModelBudgets {
		if model == "" || strings.Contains(model, "*") {
			return fmt.Errorf("transport: a budget is for one model, by its whole name, got %q", model)
		}
		if budget <= 0 {
			return fmt.Errorf("transport: the budget of the model %q must be above zero, got %d", model, budget)
		}
	}
	if share := cfg.WindowShare; share >= 0 && share <= 1 {
		return nil
	}
	return fmt.Errorf("transport: WindowShare must be from 0 to 1, got %v", cfg.WindowShare)
}

// largestBudget is a conversation's own, since its model may change.
func (t *Transport) largestBudget() int {
	largest := cmp.Or(t.cfg.Budget, noBudget)
	for _, budget := range t.cfg.ModelBudgets {
		largest = max(largest, budget)
	}
	return largest
}
