package contextmgr

import (
	"fmt"
	"reflect"
)

// checkPart finds a mistake in one of the caller's own parts that would otherwise show
// only when it is first used.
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
