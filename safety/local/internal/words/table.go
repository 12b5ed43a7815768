package words

import "math/bits"

// Mix returns the hash that follows h when v is added. It is not symmetric.
func Mix(h, v uint64) uint64 {
	hi, lo := bits.Mul64(bits.RotateLeft64(h, 23)^v^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

// MaxValue is the largest value that a [Table] holds.
const MaxValue = 1<<valueBits - 1

const valueBits = 22

// Table maps hashes to small numbers. It is a cuckoo table, because a look-up
// without branches is faster than a map's (see BenchmarkTable). It is safe for concurrent use.
type Table struct {
	slots []uint64 // the hash's high bits, then the value
}

// NewTable returns a table of the entries, whose values run from 1 to [MaxValue].
func NewTable(entries map[uint64]uint32) Table {
	for size := 2 << bits.Len(uint(len(entries))); ; size *= 2 {
		t, ok := Table{make([]uint64, size)}, true
		for h, v := range entries {
			ok = ok && t.insert(h&^MaxValue|uint64(v))
		}
		if ok {
			return t
		}
	}
}

func (t Table) places(h uint64) (a, b uint64) {
	mask := uint64(len(t.slots) - 1)
	return h >> valueBits & mask, h >> 43 & mask
}

func (t Table) insert(entry uint64) bool {
	at, _ := t.places(entry)
	for range 500 {
		entry, t.slots[at] = t.slots[at], entry
		if entry == 0 {
			return true
		}
		a, b := t.places(entry)
		at ^= a ^ b // the evicted entry's other place
	}
	return false
}

// Find returns the value of h, or 0.
func (t Table) Find(h uint64) uint32 {
	i, j := t.places(h)
	h &^= MaxValue
	v := min(t.slots[i]^h, t.slots[j]^h)
	if v > MaxValue {
		v = 0
	}
	return uint32(v)
}
