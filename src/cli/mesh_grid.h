// Prints a mesh's ranks as grids with labelled rows.
#pragma once

#include <rondo/mesh.h>

#include <string>

namespace rondo::cli {

// The last dim runs across, and all the others down.
void print_mesh(const std::string& title, const rondo_mesh* mesh);

// A grid for each dim, with a row for each group along it.
void print_groups(const rondo_mesh* mesh);

}  // namespace rondo::cli
