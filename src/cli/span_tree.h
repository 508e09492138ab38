// `rondo trace --tree`: each run's spans as they nest, with those of one name added up.
#pragma once

#include <cstdio>
#include <map>

#include "cli/span_log.h"

namespace rondo::cli {

class SpanTree {
 public:
  void add(const Span& span);
  void print(std::FILE* out) const;

  struct Node {
    Span first;  // The one that started first.
    size_t count = 0;
    double total_ns = 0;
  };

 private:
  struct Run {
    uint64_t pid;
    uint64_t inv;
    std::map<std::string, Node, std::less<>> nodes;
  };

  std::vector<Run> runs_;
  std::map<std::pair<uint64_t, uint64_t>, size_t> run_by_pid_and_inv_;
};

}  // namespace rondo::cli
