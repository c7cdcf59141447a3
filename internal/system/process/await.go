package process

import "context"

// Await returns what work does, or leaves it behind when ctx ends. It is for calls that cannot be
// interrupted, such as opening a pipe.
func Await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
