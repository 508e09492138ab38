//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// A Scalar is an integer or a float64. It keeps its value: Go code and a Foreign kernel's signature
// may read it as either. Plugins and Native kernels declare no types, and get its bits.
type Scalar struct {
	bits uint64
	kind scalarKind
}

type scalarKind uint8

const (
	integerKind scalarKind = iota
	floatKind
	bitsKind
)

// Int makes a scalar.
func Int(value int) Scalar { return Scalar{uint64(value), integerKind} }

// Float makes a scalar.
func Float(value float64) Scalar { return Scalar{math.Float64bits(value), floatKind} }

// Bits makes a scalar with no type, whose readers take the bits as their own.
func Bits(bits uint64) Scalar { return Scalar{bits, bitsKind} }

// Bits is the 64 bits of the integer or float64.
func (s Scalar) Bits() uint64 { return s.bits }

// Int is the value. It panics on a float that is not a whole number within int's range.
func (s Scalar) Int() int {
	whole, fits := s.as(integerKind)
	if !fits {
		panic(refusal(ErrInvalidArgument, "the scalar %v is read as an integer", s))
	}
	return int(whole.bits)
}

// Float is the value, or the nearest float64.
func (s Scalar) Float() float64 {
	number, _ := s.as(floatKind)
	return math.Float64frombits(number.bits)
}

func (s Scalar) String() string {
	switch s.kind {
	case integerKind:
		return fmt.Sprint(int64(s.bits))
	case floatKind:
		return fmt.Sprint(math.Float64frombits(s.bits))
	}
	return fmt.Sprintf("%#x", s.bits)
}

func (s Scalar) as(kind scalarKind) (converted Scalar, fits bool) {
	switch {
	case s.kind == kind || s.kind == bitsKind:
		return s, true
	case kind == floatKind:
		return Float(float64(int64(s.bits))), true
	}
	number := math.Float64frombits(s.bits)
	return Scalar{uint64(int64(number)), integerKind}, number == math.Trunc(number) && number >= -0x1p63 && number < 0x1p63
}

// asBitsTell takes a small integer for one, since as a float64 it would be subnormal or a NaN.
func asBitsTell(bits uint64) Scalar {
	if int64(bits) > -1<<52 && int64(bits) < 1<<52 {
		return Scalar{bits, integerKind}
	}
	return Scalar{bits, floatKind}
}

func (s Scalar) wouldMislead() bool {
	return s.bits != 0 && asBitsTell(s.bits) != s || isMarked(s.bits)
}

// C carries only bits. So where those would mislead, a list for Go code is followed by words with two
// bits for each scalar's kind, and by one with this mark and the count. That way the kinds replay.
const (
	countMark    = 0xfffa_c3d5
	kindsPerWord = 32
)

func isMarked(word uint64) bool { return word>>32 == countMark }

func kindWordCount(scalarCount int) int { return (scalarCount + kindsPerWord - 1) / kindsPerWord }

// A scalarList is such a list as it arrives. The runtime may have added a shard's number after it.
type scalarList []C.uint64_t

// typed gives the number of scalars that have kinds, and of the words that say so.
func (l scalarList) typed() (count, extra int) {
	for at := len(l) - 1; at >= max(len(l)-2, 0); at-- {
		if isMarked(uint64(l[at])) {
			count = int(uint32(l[at]))
			return count, kindWordCount(count) + 1
		}
	}
	return 0, 0
}

func (l scalarList) count() int {
	_, extra := l.typed()
	return len(l) - extra
}

func (l scalarList) at(index int) Scalar {
	count, extra := l.typed()
	if index >= count {
		return asBitsTell(uint64(l[index+extra]))
	}
	return Scalar{uint64(l[index]), scalarKind(l[count+index/kindsPerWord] >> (index % kindsPerWord * 2) & 3)}
}

// A scalarReader is what is known of the code that will read a list.
type scalarReader struct {
	isGo       bool
	parameters []parameter
}

type parameter struct {
	index int
	kind  scalarKind
}

var scalarParameter = regexp.MustCompile(`\b([a-z]+[0-9]*)[\s&]+([sr])([0-9]{1,3})\b`)

// include adds a signature's parameters whose source is "s" or "r". The runtime checks the grammar.
func (r *scalarReader) include(signature, source string) {
	for _, match := range scalarParameter.FindAllStringSubmatch(signature, -1) {
		if index, _ := strconv.Atoi(match[3]); match[2] == source {
			switch match[1] {
			case "f32", "f64":
				r.parameters = append(r.parameters, parameter{index, floatKind})
			case "c64", "c128":
				r.parameters = append(r.parameters, parameter{index, floatKind}, parameter{index + 1, floatKind})
			default:
				r.parameters = append(r.parameters, parameter{index, integerKind})
			}
		}
	}
}

// encode gives the C form of a list, whose entries messages call noun.
func (r *scalarReader) encode(a *arena, noun string, given []Scalar) []C.uint64_t {
	scalars := given
	if len(r.parameters) != 0 {
		scalars = r.convert(a, noun, given)
	}
	count, extra := len(scalars), 0
	if r.isGo && slices.ContainsFunc(scalars, Scalar.wouldMislead) {
		extra = kindWordCount(count) + 1
	}
	words := allocate[C.uint64_t](a, count+extra)
	for i, scalar := range scalars {
		words[i] = C.uint64_t(scalar.bits)
		if extra != 0 {
			words[count+i/kindsPerWord] |= C.uint64_t(scalar.kind) << (i % kindsPerWord * 2)
		}
	}
	if extra != 0 {
		words[len(words)-1] = countMark<<32 | C.uint64_t(count)
	}
	return words
}

func (r *scalarReader) convert(a *arena, noun string, given []Scalar) []Scalar {
	scalars := slices.Clone(given)
	for _, wanted := range r.parameters {
		if wanted.index >= len(given) {
			continue // The runtime names it.
		}
		scalar, fits := given[wanted.index].as(wanted.kind)
		if !fits {
			a.refuse("%s %d is %v, but a signature reads it as an integer", noun, wanted.index, given[wanted.index])
		}
		if scalar.bits != 0 && scalar.kind != bitsKind && slices.Contains(r.parameters, parameter{wanted.index, 1 - wanted.kind}) {
			a.refuse("signatures read %s %d both as an integer and as a float; pass it twice", noun, wanted.index)
		}
		scalars[wanted.index] = scalar
	}
	return scalars
}
