/* One explicit step of the heat equation, on a square grid with a fixed border. */
#ifndef RONDO_EXAMPLE_HEAT_H
#define RONDO_EXAMPLE_HEAT_H

#include <rondo/rondo.h>

/* Takes the old grid (IN) and the new one (INOUT), both doubles with their borders, and the tile's
 * side as a scalar. The diffusion rate is run scalar 0, so it may change between replays. */
extern const rondo_callable_desc heat_callable;

/* Steps a box of cells. `from` and `to` point at its corner, and their rows are `stride` apart. */
void diffuse(const double* from, double* to, int64_t rows, int64_t columns, int64_t stride,
             double rate);

#endif
