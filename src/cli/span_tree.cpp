#include "cli/span_tree.h"

#include <algorithm>
#include <cinttypes>

#include "cli/text.h"

namespace rondo::cli {
namespace {

using Node = SpanTree::Node;
using Nodes = std::map<std::string, Node, std::less<>>;
using Children = std::map<const Node*, std::vector<const Node*>>;  // Null has the roots.

constexpr uint64_t kDeepestShown = 32;

bool names_a_parent(const Span& span) { return span.level() != "core" && span.level() != "ext"; }

// The span whose name this one extends.
const Node* parent_by_name(const Span& span, const Nodes& nodes) {
  if (!names_a_parent(span)) return nullptr;
  const auto found = nodes.find(std::string_view(span.name).substr(0, span.name.rfind('.')));
  return found != nodes.end() && found->second.first.depth < span.depth ? &found->second : nullptr;
}

// Of the spans one level up, in order of start, the last to have started before this one.
const Node* parent_by_time(const Span& span, const std::vector<const Node*>& above) {
  if (above.empty()) return nullptr;
  const auto later = std::ranges::upper_bound(
      above, span.start_ns, {}, [](const Node* node) { return node->first.start_ns; });
  return later == above.begin() ? above.front() : *(later - 1);
}

Children nest(const Nodes& nodes) {
  std::vector<const Node*> in_order;
  for (const auto& [name, node] : nodes) in_order.push_back(&node);
  std::ranges::stable_sort(in_order, {}, [](const Node* node) { return node->first.start_ns; });
  std::map<uint64_t, std::vector<const Node*>> by_depth;
  for (const Node* node : in_order) {
    const Span& span = node->first;
    if (names_a_parent(span) && span.depth < kDeepestShown) by_depth[span.depth].push_back(node);
  }
  Children children;
  for (const Node* node : in_order) {
    const Span& span = node->first;
    const Node* parent = span.depth <= kDeepestShown ? parent_by_name(span, nodes) : nullptr;
    if (parent == nullptr && span.depth != 0)
      parent = parent_by_time(span, by_depth[span.depth - 1]);
    children[parent].push_back(node);
  }
  return children;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than kDeepestShown.
void print_children(const Node* parent, int indent, Children& children, std::FILE* out) {
  for (const Node* node : children[parent]) {
    const Span& span = node->first;
    std::string line = span.name;
    if (parent != nullptr && line.starts_with(parent->first.name + ".")) {
      line.erase(0, parent->first.name.size());
    }
    if (node->count > 1) {
      line.append(" x").append(std::to_string(node->count)).append(span.modelled ? " clk=dev" : "");
    } else {
      for (const auto& [key, value] : span.attributes) {
        line.append(" ").append(key).append("=").append(value);
      }
    }
    (void)std::fprintf(out, "%14.3f us  %*s%s\n", node->total_ns / 1e3, indent, "",
                       printable(line).c_str());
    print_children(node, indent + 2, children, out);
  }
}

}  // namespace

void SpanTree::add(const Span& span) {
  const auto [entry, is_new] = run_by_pid_and_inv_.try_emplace({span.pid, span.inv}, runs_.size());
  if (is_new) runs_.push_back({span.pid, span.inv, {}});
  Node& node = runs_[entry->second].nodes[span.name];
  if (node.count++ == 0 || span.start_ns < node.first.start_ns) node.first = span;
  node.total_ns += static_cast<double>(span.duration_ns);
}

void SpanTree::print(std::FILE* out) const {
  for (const Run& run : runs_) {
    const std::string which = run.inv == 0 ? "outside any run" : "run " + std::to_string(run.inv);
    (void)std::fprintf(out, "%spid %" PRIu64 ", %s\n", &run == runs_.data() ? "" : "\n", run.pid,
                       which.c_str());
    Children children = nest(run.nodes);
    print_children(nullptr, 0, children, out);
  }
}

}  // namespace rondo::cli
