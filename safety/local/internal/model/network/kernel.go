package network

import "math"

// The network computes in integers, so every machine gives the same scores.
const (
	width = 64 // numbers in a row

	embeddingShift = 3  // a stored embedding counts in 1/32, a row in 1/256
	rowBits        = 8  // fractional bits of a row
	weightBits     = 10 // fractional bits of a weight
)

// A row describes one piece, or one window.
type row [width]int16

// A tap is a square matrix. tap[p][o] holds the weights from inputs 2p and 2p+1
// to output o, the order in which vector instructions take them.
type tap [width / 2][width][2]int16

// A layer adds, to each row, a rectified convolution over its neighbours.
type layer struct {
	bias [width]int32
	taps []tap
	step int // rows between taps
}

// reach is how many rows the layer reads on each side.
func (l *layer) reach() int { return len(l.taps) / 2 * l.step }

// gatherGo copies the embedding of each id to dst.
func gatherGo(dst []row, table []byte, ids []uint32) {
	for i, id := range ids {
		out := &dst[i]
		for c, b := range (*[width]byte)(table[int(id)*width:]) {
			out[c] = int16(int8(b)) << embeddingShift
		}
	}
}

// poolGo sets dst to the largest value of each column of src, which is not empty.
func poolGo(dst *row, src []row) {
	*dst = src[0]
	for i := range src[1:] {
		for c, v := range &src[i+1] {
			dst[c] = max(dst[c], v)
		}
	}
}

// poolIDsGo pools the embeddings of ids, which is not empty.
func poolIDsGo(dst *row, table []byte, ids []uint32) {
	var rows [2]row
	gatherGo(rows[:], table, ids[:1])
	for i := range ids {
		gatherGo(rows[1:], table, ids[i:i+1])
		poolGo(&rows[0], rows[:])
	}
	*dst = rows[0]
}

func dotGo(a, b *row) (sum int32) {
	for c, v := range a {
		sum += int32(v) * int32(b[c])
	}
	return sum
}

// applyGo runs l. src has l.reach() more rows than dst on each side.
func applyGo(dst, src []row, l *layer) {
	for i := range dst {
		sum := l.bias
		for t := range l.taps {
			in := &src[i+t*l.step]
			for p := range l.taps[t] {
				a, b := int32(in[2*p]), int32(in[2*p+1])
				for o, w := range &l.taps[t][p] {
					sum[o] += a*int32(w[0]) + b*int32(w[1])
				}
			}
		}
		for o, v := range &src[i+l.reach()] {
			rectified := min(max(sum[o]>>weightBits, 0), math.MaxInt16)
			dst[i][o] = int16(min(int32(v)+rectified, math.MaxInt16))
		}
	}
}
