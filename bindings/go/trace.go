package rondo

// #include "bridge.h"
import "C"

// Diagnostics is a bit set of what a run writes about itself.
type Diagnostics uint32
