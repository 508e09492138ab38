#include "support/chip.h"

#include <stdexcept>
#include <utility>

namespace harness {
namespace {

void insist(rondo_status status, const rondo_error& error) {
  if (status == RONDO_OK) return;
  throw std::runtime_error(std::string(rondo_status_name(status)) + ": " + error.message);
}

}  // namespace

Started::Started(rondo_callable* callable, const Arguments& arguments,
                 const rondo_call_config& config) {
  rondo_error error{};
  insist(rondo_run_start(callable, arguments.get(), &config, &run_, &error), error);
}

Outcome Started::wait(uint64_t patience_ns) {
  Outcome outcome;
  outcome.status = rondo_run_wait(run_, patience_ns, &outcome.stats, &outcome.error);
  return outcome;
}

void Started::release() { rondo_run_release(std::exchange(run_, nullptr)); }

Graph::Graph(rondo_worker* worker, GraphSetup setup, Script script) : script_(std::move(script)) {
  rondo_kernel_desc kernels[] = {sized<rondo_kernel_desc>(), sized<rondo_kernel_desc>()};
  kernels[1].name = "child";
  kernels[1].child = setup.child;
  rondo_kernel_desc& kernel = kernels[0];
  kernel.name = "body";
  kernel.fn = Orch::kernel;
  kernel.scratch_bytes = setup.scratch_bytes;
  kernel.core_kind = setup.core_kind;
  kernel.cost_ns = setup.cost_ns;
  kernel.flags = setup.kernel_flags;

  auto desc = sized<rondo_callable_desc>();
  desc.flags = setup.flags;
  desc.name = "scripted";
  desc.kernels = kernels;
  desc.kernel_count = setup.child != nullptr ? 2 : 1;
  desc.user_data = this;
  desc.replay_cache_bytes = setup.cache_bytes;
  desc.replay_cache_entries = setup.cache_entries;
  desc.orchestration = [](rondo_orch* handle, const rondo_args* args, void* user_data) {
    auto& graph = *static_cast<Graph*>(user_data);
    ++graph.orchestration_count_;
    Orch orch(handle, args, graph.bodies_);
    graph.script_(orch);
    return 0;
  };
  rondo_error error{};
  insist(rondo_bind_callable(worker, &desc, &callable_, &error), error);
}

Outcome Graph::run(const Arguments& arguments, const rondo_call_config& config) {
  Outcome outcome;
  outcome.status =
      rondo_run_prepared(callable_, arguments.get(), &config, &outcome.stats, &outcome.error);
  return outcome;
}

Started Graph::start(const Arguments& arguments, const rondo_call_config& config) {
  return {callable_, arguments, config};
}

void Graph::unbind() { rondo_unbind_callable(std::exchange(callable_, nullptr)); }

Chip::Chip(ChipSetup setup) {
  auto options = sized<rondo_worker_options>();
  options.level = setup.level;
  options.child_count = setup.children;
  options.core_count = setup.cores;
  options.flags = setup.flags;
  options.run_count = setup.runs;
  options.cube_count = setup.cubes;
  options.allocator = setup.allocator;
  options.platform_options = setup.platform_options;
  rondo_error error{};
  insist(rondo_worker_create(&options, &worker_, &error), error);
}

Outcome Chip::run(const rondo_call_config& config, const Script& script) {
  return Graph(worker_, {}, script).run({}, config);
}

rondo_tensor Chip::malloc_words(int64_t count, uint32_t space) {
  rondo_tensor block{};
  rondo_error error{};
  insist(rondo_malloc(worker_, space, RONDO_I64, 1, &count, &block, &error), error);
  return block;
}

rondo_status Chip::destroy() { return rondo_worker_destroy(std::exchange(worker_, nullptr)); }

Token::Token() { insist(rondo_cancel_token_create(&token_), {}); }

rondo_call_config Token::config() const {
  rondo_call_config config = rings();
  config.cancel = token_;
  return config;
}

void Token::destroy() { rondo_cancel_token_destroy(std::exchange(token_, nullptr)); }

}  // namespace harness
