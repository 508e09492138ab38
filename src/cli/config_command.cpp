#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "cli/config_file.h"
#include "cli/files.h"
#include "cli/worker_options.h"

namespace rondo::cli {
namespace {

struct RingSetting {
  const char* name;
  const char* variable;
  const uint64_t* given;
  const uint64_t* resolved;
};

// The worker has accepted the variable, so an entry is a size, and 0 unless it has another digit.
bool variable_sets(const char* variable, size_t ring) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  std::istringstream entries(text == nullptr ? "" : text);
  std::string entry;
  for (size_t at = 0; at <= ring && !entries.eof(); ++at) std::getline(entries, entry, ',');
  return entry.find_first_of("123456789") != std::string::npos;
}

void print_origins(const rondo_call_config& config, const rondo_runtime_env& resolved,
                   const std::string& file) {
  const rondo_runtime_env& given = config.runtime_env;
  const RingSetting settings[] = {
      {"ring_task_window", "PTO2_RING_TASK_WINDOW", given.ring_task_window,
       resolved.ring_task_window},
      {"ring_heap", "PTO2_RING_HEAP", given.ring_heap, resolved.ring_heap},
      {"ring_dep_pool", "PTO2_RING_DEP_POOL", given.ring_dep_pool, resolved.ring_dep_pool},
  };
  for (const RingSetting& setting : settings) {
    for (size_t ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      std::string origin = std::string("the ") + rondo_platform_name() + " default";
      if (variable_sets(setting.variable, ring)) origin = setting.variable;
      if (setting.given[ring] != 0) origin = file;
      std::cerr << setting.name << '[' << ring << "] = " << setting.resolved[ring] << " from "
                << origin << '\n';
    }
  }
  std::cerr << "timeout_ms from " << (config.timeout_ms != 0 ? file : "the default") << '\n';
  std::cerr << "diagnostics from " << (config.diagnostics != 0 ? file : "the default") << '\n';
  if (config.output_prefix != nullptr) std::cerr << "output_prefix from " << file << '\n';
  if (config.run_scalar_count != 0) std::cerr << "run_scalars from " << file << '\n';
}

void run_config(const Arguments& arguments) {
  std::string file;
  std::string text = "{}";
  if (!arguments.operands.empty()) {
    const bool piped = arguments.operands[0] == "-";
    file = piped ? "standard input" : arguments.operands[0];
    text = piped ? read_json_text(std::cin) : read_json_text(Path(file));
  }
  const Config given = parse_config(text, file);

  rondo_worker_options options = worker_options(arguments);
  options.core_count = 1;  // Ring sizes do not depend on it, and so no thread starts.
  rondo_call_config resolved = *given;
  check(rondo_worker_resolve_rings, create_worker(options).get(), given.get(),
        &resolved.runtime_env);
  (void)std::fputs(format_config(resolved).c_str(), stdout);
  flush_standard_output();
  print_origins(*given, resolved.runtime_env, file);
}

}  // namespace

const Command kConfigCommand{
    "config", "[FILE]",  0, 1, "Print a config as it resolves, and where each value came from",
    {},       run_config};

}  // namespace rondo::cli
