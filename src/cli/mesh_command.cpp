#include <rondo/mesh.h>

#include <charconv>
#include <cstdio>
#include <memory>

#include "cli/command.h"
#include "cli/failure.h"
#include "cli/mesh_grid.h"

namespace rondo::cli {
namespace {

constexpr Option kMeshOptions[] = {
    {"ranks", "R,R,...", "The table of ranks, last dim fastest (default: 0, 1, 2...)"},
    {"rank", "R", "The rank that the slice passes through (default: the first)"},
    {"flatten", "DIM,DIM[=NAME]", "Merge these dims into one, which --slice may name"},
    {"slice", "DIM,...", "Show these dims, in this order, and their groups"}};

constexpr int64_t kMostRanks = int64_t{1} << 20;

using Mesh = std::unique_ptr<rondo_mesh, decltype(&rondo_mesh_destroy)>;
using Words = std::vector<std::string>;

template <class Function, class... Given>
Mesh make_mesh(Function function, Given... given) {
  rondo_mesh* mesh = nullptr;
  check(function, given..., &mesh);
  return {mesh, rondo_mesh_destroy};
}

Words split(const std::string& text, char separator) {
  Words words(1);
  for (const char c : text) {
    if (c == separator) {
      words.emplace_back();
    } else if (c != ' ') {
      words.back() += c;
    }
  }
  return words;
}

std::vector<const char*> pointers(const Words& words) {
  std::vector<const char*> result;
  for (const std::string& word : words) result.push_back(word.c_str());
  return result;
}

int64_t number(const std::string& text, const std::string& what) {
  int64_t value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc() || *end != '\0') {
    refuse(what + " must be a whole number, not \"" + text + "\"");
  }
  return value;
}

Mesh create_root(const Arguments& arguments) {
  Words names;
  std::vector<int64_t> shape, ranks;
  for (const std::string& operand : arguments.operands) {
    for (const std::string& dim : split(operand, ',')) {
      const Words parts = split(dim, '=');
      if (parts.size() != 2) refuse("a dim is written NAME=SIZE, as in dp=2, not \"" + dim + "\"");
      names.push_back(parts[0]);
      shape.push_back(number(parts[1], "the size of " + parts[0]));
    }
  }
  if (const char* table = arguments.find("ranks")) {
    for (const std::string& rank : split(table, ',')) ranks.push_back(number(rank, "a rank"));
  }
  const std::vector<const char*> name_list = pointers(names);
  rondo_mesh_desc desc{};
  desc.struct_size = sizeof desc;
  desc.dim_count = static_cast<uint32_t>(shape.size());
  desc.shape = shape.data();
  desc.names = name_list.data();
  desc.ranks = ranks.empty() ? nullptr : ranks.data();
  desc.rank_count = std::ssize(ranks);
  const Mesh root = make_mesh(rondo_mesh_create, &desc);
  if (rondo_mesh_size(root.get()) > kMostRanks) {
    refuse("a mesh of more than " + std::to_string(kMostRanks) + " ranks is too large to print");
  }
  const char* asker = arguments.find("rank");
  return make_mesh(rondo_mesh_for_rank, root.get(),
                   asker != nullptr ? number(asker, "--rank") : rondo_mesh_rank_at(root.get(), 0));
}

Mesh slice(const Mesh& mesh, const std::string& list) {
  const Words names = split(list, ',');
  return make_mesh(rondo_mesh_slice, mesh.get(), pointers(names).data(),
                   static_cast<uint32_t>(names.size()));
}

void run_mesh(const Arguments& arguments) {
  const Mesh root = create_root(arguments);
  Mesh part(nullptr, rondo_mesh_destroy);
  if (const char* merged = arguments.find("flatten")) {
    const Words parts = split(merged, '=');
    if (parts.size() > 2) refuse("--flatten takes DIM,DIM[=NAME]");
    part = make_mesh(rondo_mesh_flatten, slice(root, parts[0]).get(),
                     parts.size() == 2 ? parts[1].c_str() : nullptr);
  }
  if (const char* names = arguments.find("slice")) part = slice(root, names);

  print_mesh("mesh", root.get());
  if (part != nullptr) {
    std::printf("\n");
    print_mesh("slice through rank " + std::to_string(rondo_mesh_asker(root.get())), part.get());
  }
  print_groups(part != nullptr ? part.get() : root.get());
}

}  // namespace

const Command kMeshCommand{"mesh",
                           "NAME=SIZE...",
                           1,
                           RONDO_MAX_MODES,
                           "Print a device mesh, a slice of it and their groups as grids",
                           kMeshOptions,
                           run_mesh};

}  // namespace rondo::cli
