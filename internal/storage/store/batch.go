package store

import (
	"errors"
	"io/fs"
	"time"
)

// A batched store keeps its session from one transaction to the next, since opening the index and syncing it cost far
// more than a transaction does. These bound what that costs other processes.
const (
	// maxIdle ends a session that is not being used, such as one whose process waits for a server.
	maxIdle = 20 * time.Millisecond
	// maxSession ends a busy one, and with it the mapping, whose pages count as the process's memory.
	maxSession = 100 * time.Millisecond
	// maxReads ends one sooner on a large index, all of which could be read in that time.
	maxReads, largeIndexBytes = 64, 16 << 20
	// maxContendedSession applies for contentionMemory after the store had to wait for the lock.
	maxContendedSession = 2 * time.Millisecond
	contentionMemory    = time.Second
	// handover is the pause after a busy session. File locks have no queue, so a waiting process needs time to wake.
	handover = time.Millisecond
)

// batch is the session that a store keeps. The store's mutex guards it.
type batch struct {
	*session
	timer *time.Timer
	// ends is when the session must end, and resumes when the next may begin.
	ends, resumes time.Time
	reads         int
}

func (b *batch) hasMappedMuch() bool {
	return b.reads >= maxReads && b.tx.bolt.Size() > largeIndexBytes
}

// access is what a transaction does to the index.
type access int

const (
	reading access = iota
	journaling
	committing
)

// transact runs work in the store's session, and once more in a new one if the index was damaged or its folder removed.
func (s *Store) transact(how access, work func(*Tx) error) error {
	arrived := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.batch.session == nil && s.refusedAt.After(arrived) {
		// Each of the goroutines in line would otherwise wait as long again.
		return s.refusal
	}
	err := s.attempt(how, work)
	if how != reading && (isDamage(err) || errors.Is(err, fs.ErrNotExist)) {
		err = s.attempt(how, work)
	}
	if isLockTimeout(err) {
		s.refusal, s.refusedAt = err, time.Now()
	}
	return err
}

func (s *Store) attempt(how access, work func(*Tx) error) error {
	b := &s.batch
	if err := s.join(how != reading); err != nil {
		return err
	}
	if how == reading {
		b.reads++
	}
	b.tx.changes, b.tx.journaled = b.tx.changes[:0], how == journaling
	err := b.run(work)
	switch {
	case err != nil && (how != reading || isDamage(err)):
		// What bbolt has in memory is half changed, or not what the file has.
		return s.end(err)
	case how == committing || !s.Batched || !b.journal.add(b.tx.changes):
		return s.end(b.commit())
	}
	b.timer.Reset(min(maxIdle, time.Until(b.ends)))
	return err
}

// join makes sure of a session that is fit for a transaction.
func (s *Store) join(writable bool) error {
	b := &s.batch
	if b.session != nil && (writable && !b.writable() || time.Now().After(b.ends) || b.hasMappedMuch()) {
		s.expire()
	}
	if b.session != nil {
		return nil
	}
	time.Sleep(time.Until(b.resumes))
	var err error
	if b.session, err = s.begin(writable); err != nil {
		return err
	}
	b.ends, b.reads = time.Now().Add(maxSession), 0
	if waited := s.waitedAt.Load(); waited != nil && time.Since(*waited) < contentionMemory {
		b.ends = time.Now().Add(maxContendedSession)
	}
	b.timer = time.AfterFunc(maxSession, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.expire()
	})
	return nil
}

// expire ends the session with nobody to tell of a failure. The journal stays then, and the next change is committed
// at once, which tells its caller.
func (s *Store) expire() {
	b := &s.batch
	if b.session == nil {
		return
	}
	wasBusy := time.Now().After(b.ends)
	_ = s.end(b.commit())
	if wasBusy {
		b.resumes = time.Now().Add(handover)
	}
}

// end closes the session after its commit or a failure, which it returns. A writer sets a damaged index aside.
func (s *Store) end(err error) error {
	b := &s.batch
	b.timer.Stop()
	b.closeIndex()
	if isDamage(err) && b.writable() {
		err = errors.Join(err, s.setAside())
	}
	b.close()
	b.session = nil
	return err
}

// Flush commits what is journaled, and gives up the lock.
func (s *Store) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flush()
}

func (s *Store) flush() error {
	if s.batch.session == nil {
		return nil
	}
	return s.end(s.batch.commit())
}
