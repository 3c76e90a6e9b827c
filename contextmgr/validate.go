package contextmgr

import (
	"cmp"
	"fmt"
	"reflect"
)

// checkParts finds the mistakes in the caller's own parts that would otherwise
// show only when one is first used.
func (cfg Config) checkParts() error {
	return cmp.Or(checkPart("Tokenizer", cfg.Tokenizer), checkPart("Pruner", cfg.Pruner), checkPart("Compressor", cfg.Compressor))
}

func checkPart[Part any](name string, part Part) error {
	if v := reflect.ValueOf(part); (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil() {
		return fmt.Errorf("contextmgr: the %s is a nil %T; for none, leave the field unset", name, part)
	}
	if p, ok := any(part).(interface{ Validate() error }); ok {
		if err := p.Validate(); err != nil {
			return fmt.Errorf("contextmgr: the %s: %w", name, err)
		}
	}
	return nil
}
