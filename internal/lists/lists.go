// Package lists has the operations on slices that the standard library lacks.
package lists

import "slices"

// Map returns each value changed, or nil for no values.
func Map[T, U any](values []T, change func(T) U) []U {
	changed := slices.Grow([]U(nil), len(values))
	for _, value := range values {
		changed = append(changed, change(value))
	}
	return changed
}

// DistinctErrors returns the first error with each message, in order, and no nil.
func DistinctErrors(errs []error) []error {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(errs), func(err error) bool {
		if err == nil || seen[err.Error()] {
			return true
		}
		seen[err.Error()] = true
		return false
	})
}
