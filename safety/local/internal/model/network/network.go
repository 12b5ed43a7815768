// Package network scores windows of text in two stages.
//
// The screen sees every window, as the column maxima of its pieces' embeddings:
// which kinds of word occur, in no order. The reader sees only the windows that
// the screen passes. It runs three convolutions, so that each piece is read with
// seven on either side. The two stages err on different text, so their scores are added.
package network

import (
	"encoding/binary"
	"fmt"

	"github.com/mcpsafety/mcpsafetyprocessor/safety/local/internal/model/pieces"
)

// Surfaces is the number of outputs: argument, result and description, in that order.
const Surfaces = 3

const embeddingsSize = pieces.Count * width

// Network is a loaded model. It is safe for concurrent use.
type Network struct {
	vocabulary   pieces.Vocabulary
	embeddings   []byte
	convolutions [3]layer
	screen       head
	reader       head
}

// A head turns the pooled row of a window into a logit for each surface.
type head struct {
	hidden  layer
	weights [Surfaces]row
	bias    [Surfaces]int32
}

// stored is what follows the embeddings in a weights file, little-endian.
// model/trainer/export.py writes it.
type stored struct {
	Convolutions [3]struct {
		Bias [width]int32
		Taps [3]tap
	}
	Screen, Reader storedHead
}

type storedHead struct {
	HiddenBias [width]int32
	Hidden     [1]tap
	Bias       [Surfaces]int32
	Weights    [Surfaces]row
}

func (s *storedHead) head() head {
	return head{layer{bias: s.HiddenBias, taps: s.Hidden[:]}, s.Weights, s.Bias}
}

// Load reads a model. It keeps both slices, and copies only the small layers.
func Load(vocabulary, weights []byte) (*Network, error) {
	v, err := pieces.Open(vocabulary)
	if err != nil {
		return nil, err
	}
	s := new(stored)
	if want := embeddingsSize + binary.Size(s); len(weights) != want {
		return nil, fmt.Errorf("the weights have %d bytes, want %d", len(weights), want)
	}
	if _, err := binary.Decode(weights[embeddingsSize:], binary.LittleEndian, s); err != nil {
		return nil, fmt.Errorf("reading the weights: %w", err)
	}
	n := &Network{vocabulary: v, embeddings: weights[:embeddingsSize], screen: s.Screen.head(), reader: s.Reader.head()}
	for i := range n.convolutions {
		c := &s.Convolutions[i]
		n.convolutions[i] = layer{bias: c.Bias, taps: c.Taps[:], step: 1 << i}
	}
	return n, nil
}

// logit scores a window from its pooled row, once the hidden layer has run on that.
func (h *head) logit(hidden *row, surface int) float64 {
	return float64(h.bias[surface]+dot(hidden, &h.weights[surface])) / (1 << (rowBits + weightBits))
}
