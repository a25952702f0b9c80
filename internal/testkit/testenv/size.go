package testenv

import "testing"

// Size returns a test's full size, or under -short its smaller one.
func Size[T any](full, short T) T {
	if testing.Short() {
		return short
	}
	return full
}
