// Package ballast spaces out the garbage collections of a small heap, which otherwise come every few megabytes. It
// holds memory that counts as live and is never touched. Unlike a higher GOGC, that does not multiply a large heap.
//
// It must import nothing. It then starts before any memory has been freed, and Go need not clear what it is given.
package ballast

// size is also the most that it adds to a process's peak memory.
const size = 12 << 20

var held []byte //nolint:unused // it only has to stay reachable

func init() { held = make([]byte, size) }
