package recent_test

import (
	"slices"
	"testing"

	"github.com/hlx/hlx/internal/storage/recent"
)

func TestTheLeastRecentlyUsedMakeRoom(t *testing.T) {
	c := recent.New[string, int](10)
	for i, key := range []string{"a", "b", "c"} {
		c.Keep(key, i, 3)
	}
	c.Get("a")
	c.Peek("b")
	if _, dropped := c.Keep("d", 3, 5); !slices.Equal(dropped, []int{1, 2}) {
		t.Errorf("dropped %v", dropped)
	}
	if kept, dropped := c.Keep("a", 9, 9); kept != 0 || dropped != nil {
		t.Errorf("a second value for a key gave %d and dropped %v", kept, dropped)
	}
	c.Forget("d")
	if left := c.Clear(); !slices.Equal(left, []int{0}) {
		t.Errorf("%v were left", left)
	}
	if kept, _ := c.Keep("heavy", 7, 11); kept != 7 || len(c.Clear()) > 0 {
		t.Error("a value past the limit must be returned and not kept")
	}
}
