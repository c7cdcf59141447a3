package conduit

import (
	"sync"
	"sync/atomic"
)

// A Mailbox passes the latest of a series of values from one goroutine to another. Three go round, so
// neither side waits or allocates. A value that is not fetched before the next is posted is never seen.
type Mailbox[T any] struct {
	draft, fetched *letter[T]
	box            atomic.Pointer[letter[T]]
	showing        sync.Mutex
}

type letter[T any] struct {
	value T
	fresh atomic.Bool
}

// NewMailbox calls a function for each of the three values.
func NewMailbox[T any](value func() T) *Mailbox[T] {
	m := &Mailbox[T]{draft: &letter[T]{value: value()}, fetched: &letter[T]{value: value()}}
	m.box.Store(&letter[T]{value: value()})
	return m
}

// Draft returns the value that the writer may fill. It holds some earlier one.
func (m *Mailbox[T]) Draft() *T { return &m.draft.value }

// Post sends off the draft.
func (m *Mailbox[T]) Post() {
	m.draft.fresh.Store(true)
	m.draft = m.box.Swap(m.draft)
}

// Fetch returns the latest value, which is the reader's until its next call, and whether that is new.
func (m *Mailbox[T]) Fetch() (latest *T, fresh bool) {
	fresh = m.box.Load().fresh.Load()
	if fresh {
		m.fetched.fresh.Store(false)
		m.fetched = m.box.Swap(m.fetched)
	}
	return &m.fetched.value, fresh
}

// Show takes the place of Fetch for readers on several goroutines. They wait only for each other.
func (m *Mailbox[T]) Show(to func(latest *T)) {
	m.showing.Lock()
	defer m.showing.Unlock()
	latest, _ := m.Fetch()
	to(latest)
}
