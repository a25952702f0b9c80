//go:build (!linux || android) && !darwin

package store

import "os"

// Here the index is closed after each transaction. On Windows an open file would stop other processes from replacing
// or removing it, and on some other systems bbolt takes another kind of lock.

func unlockBolt(*os.File) bool { return false }

func relockBolt(*os.File, bool) bool { return false }
