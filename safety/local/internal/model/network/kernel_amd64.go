//go:build !purego

package network

import "golang.org/x/sys/cpu"

// Each function here checks the bounds that its assembly relies on.

func gather(dst []row, table []byte, ids []uint32) {
	if !cpu.X86.HasAVX2 || len(ids) == 0 {
		gatherGo(dst, table, ids)
		return
	}
	_ = dst[len(ids)-1]
	gatherAVX2(&dst[0], &table[0], &ids[0], len(ids), len(table)/width-1)
}

func pool(dst *row, src []row) {
	if !cpu.X86.HasAVX2 {
		poolGo(dst, src)
		return
	}
	poolAVX2(dst, &src[0], len(src))
}

func poolIDs(dst *row, table []byte, ids []uint32) {
	if !cpu.X86.HasAVX2 {
		poolIDsGo(dst, table, ids)
		return
	}
	poolIDsAVX2(dst, &table[0], &ids[0], len(ids), len(table)/width-1)
}

func dot(a, b *row) int32 {
	if !cpu.X86.HasAVX2 {
		return dotGo(a, b)
	}
	return dotAVX2(a, b)
}

func apply(dst, src []row, l *layer) {
	if !cpu.X86.HasAVX2 || len(dst) == 0 {
		applyGo(dst, src, l)
		return
	}
	_ = src[len(dst)-1+2*l.reach()]
	done := 0
	if cpu.X86.HasAVX512VNNI && len(dst) >= 4 {
		done = len(dst) &^ 3
		applyAVX512(&dst[0], &src[0], &src[l.reach()], done, &l.bias, &l.taps[0], len(l.taps), l.step)
	}
	if done < len(dst) {
		applyAVX2(&dst[done], &src[done], &src[done+l.reach()], len(dst)-done, &l.bias, &l.taps[0], len(l.taps), l.step)
	}
}

//go:noescape
func gatherAVX2(dst *row, table *byte, ids *uint32, n, lastID int)

//go:noescape
func poolAVX2(dst, src *row, n int)

//go:noescape
func poolIDsAVX2(dst *row, table *byte, ids *uint32, n, lastID int)

//go:noescape
func dotAVX2(a, b *row) int32

//go:noescape
func applyAVX2(dst, src, centre *row, n int, bias *[width]int32, taps *tap, ntaps, step int)

// applyAVX512 takes a multiple of four rows.
//
//go:noescape
func applyAVX512(dst, src, centre *row, n int, bias *[width]int32, taps *tap, ntaps, step int)
