// Package optional converts between a value and a pointer that is nil, or null in JSON, where there is none.
package optional

// UnlessZero returns nil for the zero value.
func UnlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Or returns the value, or the fallback for nil.
func Or[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

// OrZero returns the value, or the zero value for nil.
func OrZero[T any](value *T) T {
	var zero T
	return Or(value, zero)
}
