//go:build rondo_sim

package rondo

// #cgo pkg-config: rondo-sim
import "C"
