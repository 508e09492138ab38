//go:build go1.23 && rondo_installed && rondo_sim

package rondo

// #cgo pkg-config: rondo-sim
import "C"
