#include "cli/mesh_grid.h"

#include <cinttypes>
#include <cstdio>

namespace rondo::cli {
namespace {

int digits(int64_t value) { return static_cast<int>(std::to_string(value).size()); }

// The indices of line number `group` in the dims other than `across`, such as "dp=1 cp=0 ".
std::string row_label(const rondo_mesh* mesh, uint32_t across, int64_t group) {
  std::string label;
  for (uint32_t dim = rondo_mesh_dim_count(mesh); dim-- > 0;) {
    if (dim == across) continue;
    const int64_t size = rondo_mesh_dim_size(mesh, dim);
    std::string index = std::to_string(group % size);
    index.resize(digits(size - 1) + 1, ' ');
    label.insert(0, std::string(rondo_mesh_dim_name(mesh, dim)) + "=" + index);
    group /= size;
  }
  return label;
}

void print_lines(const rondo_mesh* mesh, uint32_t across) {
  const int64_t size = rondo_mesh_size(mesh), length = rondo_mesh_dim_size(mesh, across);
  int64_t highest = 0;
  for (int64_t index = 0; index < size; ++index) {
    if (rondo_mesh_rank_at(mesh, index) > highest) highest = rondo_mesh_rank_at(mesh, index);
  }
  const int width = digits(highest);
  for (int64_t group = 0; group < size / length; ++group) {
    std::printf("  %s|", row_label(mesh, across, group).c_str());
    for (int64_t member = 0; member < length; ++member) {
      std::printf(" %*" PRId64, width, rondo_mesh_group_member(mesh, across, group, member));
    }
    std::printf("\n");
  }
}

}  // namespace

void print_mesh(const std::string& title, const rondo_mesh* mesh) {
  const uint32_t dim_count = rondo_mesh_dim_count(mesh);
  std::printf("%s:", title.c_str());
  for (uint32_t dim = 0; dim < dim_count; ++dim) {
    std::printf(" %s=%" PRId64, rondo_mesh_dim_name(mesh, dim), rondo_mesh_dim_size(mesh, dim));
  }
  std::printf("\n");
  print_lines(mesh, dim_count - 1);
}

void print_groups(const rondo_mesh* mesh) {
  for (uint32_t dim = 0; dim < rondo_mesh_dim_count(mesh); ++dim) {
    std::printf("\ngroups along %s:\n", rondo_mesh_dim_name(mesh, dim));
    print_lines(mesh, dim);
  }
}

}  // namespace rondo::cli
