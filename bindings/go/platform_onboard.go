//go:build !rondo_sim

package rondo

// #cgo pkg-config: rondo-onboard
import "C"
