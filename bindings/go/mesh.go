//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"runtime"
	"unsafe"
)

// A DeviceMesh is ranks arranged along named dims. It never changes, except that its root remembers
// flattened dims. Any goroutine may use it, and the collector frees it.
type DeviceMesh struct {
	raw   *C.rondo_mesh
	names []string
	shape []int
	asker int
}

// MeshOptions is what a root mesh may have besides its dims.
type MeshOptions struct {
	Asker int   // Slices pass through this rank.
	Ranks []int // Distinct, with the last dim fastest; by default 0, 1, 2...
}

func makeMesh(a *arena, create func(**C.rondo_mesh, *C.rondo_error) C.rondo_status) (*DeviceMesh, error) {
	var raw *C.rondo_mesh
	if err := a.call(func(e *C.rondo_error) C.rondo_status { return create(&raw, e) }); err != nil {
		return nil, err
	}
	mesh := &DeviceMesh{raw: raw, asker: int(C.rondo_mesh_asker(raw))}
	for dim := range C.rondo_mesh_dim_count(raw) {
		mesh.names = append(mesh.names, C.GoString(C.rondo_mesh_dim_name(raw, dim)))
		mesh.shape = append(mesh.shape, int(C.rondo_mesh_dim_size(raw, dim)))
	}
	runtime.SetFinalizer(mesh, func(m *DeviceMesh) { C.rondo_mesh_destroy(m.raw) })
	return mesh, nil
}

func (a *arena) dimName(name string) *C.char { return a.exactText("a dim's name", name) }

func (a *arena) numbers(values []int) *C.int64_t {
	first, _ := list(a, values, func(value int) C.int64_t { return C.int64_t(value) })
	return first
}

func (a *arena) dims(sizes []int, names []string) (*C.int64_t, **C.char, C.uint32_t) {
	if len(sizes) != len(names) {
		a.refuse("each dim needs one name")
	}
	rawNames, count := list(a, names, a.dimName)
	return a.numbers(sizes), rawNames, count
}

// NewDeviceMesh makes a root mesh. options may be nil.
func NewDeviceMesh(shape []int, names []string, options *MeshOptions) (*DeviceMesh, error) {
	var a arena
	defer a.free()
	desc := C.rondo_mesh_desc{struct_size: C.sizeof_rondo_mesh_desc}
	desc.shape, desc.names, desc.dim_count = a.dims(shape, names)
	if options != nil {
		desc.rank, desc.rank_count = C.int64_t(options.Asker), C.int64_t(len(options.Ranks))
		desc.ranks = a.numbers(options.Ranks)
	}
	return makeMesh(&a, func(out **C.rondo_mesh, e *C.rondo_error) C.rondo_status {
		return C.rondo_mesh_create(&desc, out, e)
	})
}

// done ends a method's use of C memory, which until then holds off the finalizer.
func (m *DeviceMesh) done(a *arena) {
	a.free()
	runtime.KeepAlive(m)
}

// dim leaves an unknown name as the arena's error.
func (m *DeviceMesh) dim(a *arena, name string) (dim C.uint32_t) {
	rawName := a.dimName(name)
	a.fail(a.call(func(e *C.rondo_error) C.rondo_status { return C.rondo_mesh_find_dim(m.raw, rawName, &dim, e) }))
	return dim
}

// Slice keeps the named dims, in that order, and fixes the others at the asker's index.
func (m *DeviceMesh) Slice(names ...string) (*DeviceMesh, error) {
	var a arena
	defer m.done(&a)
	rawNames, count := list(&a, names, a.dimName)
	return makeMesh(&a, func(out **C.rondo_mesh, e *C.rondo_error) C.rondo_status {
		return C.rondo_mesh_slice(m.raw, rawNames, count, out, e)
	})
}

// Flatten merges all dims into one, which the root remembers. "" joins their names with '_'.
func (m *DeviceMesh) Flatten(name string) (*DeviceMesh, error) {
	var a arena
	defer m.done(&a)
	rawName := a.text("a dim's name", name)
	return makeMesh(&a, func(out **C.rondo_mesh, e *C.rondo_error) C.rondo_status {
		return C.rondo_mesh_flatten(m.raw, rawName, out, e)
	})
}

// Unflatten splits one dim into several, the first slowest.
func (m *DeviceMesh) Unflatten(name string, sizes []int, names []string) (*DeviceMesh, error) {
	var a arena
	defer m.done(&a)
	dim := m.dim(&a, name)
	rawSizes, rawNames, count := a.dims(sizes, names)
	return makeMesh(&a, func(out **C.rondo_mesh, e *C.rondo_error) C.rondo_status {
		return C.rondo_mesh_unflatten(m.raw, dim, rawSizes, rawNames, count, out, e)
	})
}

// Root is the mesh that m was made from in the first place.
func (m *DeviceMesh) Root() (*DeviceMesh, error) {
	defer runtime.KeepAlive(m)
	return makeMesh(new(arena), func(out **C.rondo_mesh, e *C.rondo_error) C.rondo_status {
		return C.rondo_mesh_root(m.raw, out, e)
	})
}

// ForRank is the same dims through another rank, which becomes the asker.
func (m *DeviceMesh) ForRank(rank int) (*DeviceMesh, error) {
	defer runtime.KeepAlive(m)
	return makeMesh(new(arena), func(out **C.rondo_mesh, e *C.rondo_error) C.rondo_status {
		return C.rondo_mesh_for_rank(m.raw, C.int64_t(rank), out, e)
	})
}

// Asker is the rank that slices pass through.
func (m *DeviceMesh) Asker() int { return m.asker }

// Names is the name of each dim.
func (m *DeviceMesh) Names() []string { return append([]string(nil), m.names...) }

// Shape is the size of each dim.
func (m *DeviceMesh) Shape() []int { return append([]int(nil), m.shape...) }

// Size is the number of ranks.
func (m *DeviceMesh) Size() int {
	defer runtime.KeepAlive(m)
	return int(C.rondo_mesh_size(m.raw))
}

// Layout is the dims. Its members are distances in the root's table, not ranks.
func (m *DeviceMesh) Layout() (layout Layout) {
	defer runtime.KeepAlive(m)
	C.rondo_mesh_layout(m.raw, &layout.raw, nil)
	return layout
}

// Ranks is all ranks, with the last dim fastest.
func (m *DeviceMesh) Ranks() []int {
	defer runtime.KeepAlive(m)
	ranks := make([]C.int64_t, m.Size())
	C.rondo_mesh_ranks(m.raw, unsafe.SliceData(ranks), C.uint64_t(len(ranks)), nil)
	return toInts(ranks)
}

// Coordinate is the index of rank along each dim.
func (m *DeviceMesh) Coordinate(rank int) ([]int, error) {
	defer runtime.KeepAlive(m)
	return readRanks(len(m.shape), func(out *C.int64_t, capacity C.uint64_t, e *C.rondo_error) C.rondo_status {
		return C.rondo_mesh_coordinate(m.raw, C.int64_t(rank), out, capacity, e)
	})
}

// Group is the line along a dim through rank.
func (m *DeviceMesh) Group(name string, rank int) ([]int, error) {
	var a arena
	defer m.done(&a)
	dim := m.dim(&a, name)
	if a.err != nil {
		return nil, a.err
	}
	return readRanks(m.shape[dim], func(out *C.int64_t, capacity C.uint64_t, e *C.rondo_error) C.rondo_status {
		return C.rondo_mesh_group(m.raw, dim, C.int64_t(rank), out, capacity, e)
	})
}

// Groups is every line along a dim.
func (m *DeviceMesh) Groups(name string) ([][]int, error) {
	var a arena
	defer m.done(&a)
	dim := m.dim(&a, name)
	if a.err != nil {
		return nil, a.err
	}
	ranks, length := make([]int, m.Size()), m.shape[dim]
	for i := range ranks {
		ranks[i] = int(C.rondo_mesh_group_member(m.raw, dim, C.int64_t(i/length), C.int64_t(i%length)))
	}
	return inRows(ranks, length), nil
}
