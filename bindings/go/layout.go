//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"slices"
	"unsafe"
)

// A Layout is modes, each a size and a stride, grouped into dims. Its members are the sums of index
// times stride, with the last mode fastest. The zero Layout has the one member 0. Compare layouts
// with Equal.
type Layout struct {
	_   [0]func()
	raw C.rondo_layout
}

func toInt64s(values []int) []C.int64_t {
	converted := make([]C.int64_t, len(values))
	for i, value := range values {
		converted[i] = C.int64_t(value)
	}
	return converted
}

// readRanks calls a C function that fills a list of count ranks, or says why it cannot.
func readRanks(count int, fill func(*C.int64_t, C.uint64_t, *C.rondo_error) C.rondo_status) ([]int, error) {
	room := make([]C.int64_t, max(count, 0))
	if err := checked(func(e *C.rondo_error) C.rondo_status {
		return fill(unsafe.SliceData(room), C.uint64_t(len(room)), e)
	}); err != nil {
		return nil, err
	}
	return toInts(room), nil
}

func inRows(ranks []int, length int) (rows [][]int) {
	for ; len(ranks) > 0; ranks = ranks[length:] {
		rows = append(rows, ranks[:length:length])
	}
	return rows
}

func makeLayout(fill func(*C.rondo_layout, *C.rondo_error) C.rondo_status) (Layout, error) {
	var raw C.rondo_layout
	err := checked(func(e *C.rondo_error) C.rondo_status { return fill(&raw, e) })
	return Layout{raw: raw}, err
}

// NewLayout makes a layout. dimModes says how many modes each dim takes; by default, one each.
func NewLayout(sizes, strides []int, dimModes ...uint8) (Layout, error) {
	if len(sizes) != len(strides) {
		return Layout{}, refusal(ErrInvalidArgument, "a layout needs as many strides as sizes")
	}
	rawSizes, rawStrides := unsafe.SliceData(toInt64s(sizes)), unsafe.SliceData(toInt64s(strides))
	rawModes := (*C.uint8_t)(unsafe.SliceData(append([]uint8(nil), dimModes...)))
	return makeLayout(func(out *C.rondo_layout, e *C.rondo_error) C.rondo_status {
		return C.rondo_layout_make(out, toIndex(len(sizes)), rawSizes, rawStrides, toIndex(len(dimModes)), rawModes, e)
	})
}

// Sizes is the size of each mode.
func (l Layout) Sizes() []int { return toInts(l.raw.sizes[:l.raw.mode_count]) }

// Strides is the stride of each mode.
func (l Layout) Strides() []int { return toInts(l.raw.strides[:l.raw.mode_count]) }

// DimModes is how many modes each dim takes.
func (l Layout) DimModes() []uint8 {
	return slices.Clone(unsafe.Slice((*uint8)(&l.raw.dim_modes[0]), l.raw.dim_count))
}

// Size is the number of members.
func (l Layout) Size() int { return int(C.rondo_layout_size(&l.raw)) }

// Equal reports whether each dim has the same list of members.
func (l Layout) Equal(other Layout) bool { return C.rondo_layout_equal(&l.raw, &other.raw) != 0 }

// Hash is the same for equal layouts, in every process.
func (l Layout) Hash() uint64 { return uint64(C.rondo_layout_hash(&l.raw)) }

// Ranks is the members.
func (l Layout) Ranks() []int {
	ranks, _ := readRanks(l.Size(), func(out *C.int64_t, capacity C.uint64_t, e *C.rondo_error) C.rondo_status {
		return C.rondo_layout_ranks(&l.raw, out, capacity, e) // Every Layout is valid.
	})
	return ranks
}

// CheckNonOverlap reports whether each stride clears the modes with smaller ones.
func (l Layout) CheckNonOverlap() bool {
	var isClear C.int32_t
	C.rondo_layout_check_non_overlap(&l.raw, &isClear, nil)
	return isClear != 0
}

// Coalesce is the shortest layout with the same list of members.
func (l Layout) Coalesce() Layout {
	C.rondo_layout_coalesce(&l.raw, &l.raw, nil)
	return l
}

// Complement is the offsets at which copies of l cover 0 to world - 1 once.
func (l Layout) Complement(world int) (Layout, error) {
	return makeLayout(func(out *C.rondo_layout, e *C.rondo_error) C.rondo_status {
		return C.rondo_layout_complement(out, &l.raw, C.int64_t(world), e)
	})
}

// Compose is the members of l that those of inner number.
func (l Layout) Compose(inner Layout) (Layout, error) {
	return makeLayout(func(out *C.rondo_layout, e *C.rondo_error) C.rondo_status {
		return C.rondo_layout_compose(out, &l.raw, &inner.raw, e)
	})
}

// GlobalRanks is the copies of l that cover 0 to world - 1, a row each.
func (l Layout) GlobalRanks(world int) ([][]int, error) {
	ranks, err := readRanks(world, func(out *C.int64_t, capacity C.uint64_t, e *C.rondo_error) C.rondo_status {
		return C.rondo_layout_global_ranks(&l.raw, C.int64_t(world), out, capacity, e)
	})
	return inRows(ranks, l.Size()), err
}

// Remap is GlobalRanks with each rank looked up in table.
func (l Layout) Remap(table []int) ([][]int, error) {
	ranks, err := readRanks(len(table), func(out *C.int64_t, capacity C.uint64_t, e *C.rondo_error) C.rondo_status {
		return C.rondo_layout_remap(&l.raw, unsafe.SliceData(toInt64s(table)), C.int64_t(len(table)), out, capacity, e)
	})
	return inRows(ranks, l.Size()), err
}

// MarshalJSON writes Rondo's format for layouts.
func (l Layout) MarshalJSON() ([]byte, error) {
	text := make([]byte, C.RONDO_LAYOUT_JSON_BYTES)
	err := checked(func(e *C.rondo_error) C.rondo_status {
		return C.rondo_layout_to_json(&l.raw, chars(text), C.size_t(len(text)), e)
	})
	return text[:slices.Index(text, 0)], err
}

// UnmarshalJSON reads that format.
func (l *Layout) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	var a arena
	if needCJSON(&a); a.err != nil {
		return a.err
	}
	read, err := makeLayout(func(out *C.rondo_layout, e *C.rondo_error) C.rondo_status {
		return C.rondo_layout_from_json(out, chars(text), C.size_t(len(text)), e)
	})
	if err == nil {
		*l = read
	}
	return err
}
