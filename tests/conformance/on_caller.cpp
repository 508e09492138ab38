// RONDO_KERNEL_ON_CALLER.
#include "support/harness.h"

using namespace harness;

namespace {

enum : uint32_t { kAnywhere, kOnCaller };

// A callable of two kernels that add 1 to their view, if they have one, and meet if they can.
class Pair {
 public:
  using Orchestration = std::function<void(rondo_orch*)>;

  Pair(rondo_worker* worker, Orchestration script) : script_(std::move(script)) {
    const auto add = [](Call call) {
      Pair& self = *static_cast<Pair*>(call->user_data);
      rondo_kernel_barrier(call);
      if (call->args.tensor_count != 0) ++*static_cast<int64_t*>(tensor(call, 0).data);
      if (call->args.scalars[0] == kAnywhere) return 0;
      ++(std::this_thread::get_id() == self.thread_ && call->core == 0 ? self.here
                                                                       : self.elsewhere);
      return 0;
    };
    rondo_kernel_desc kernels[] = {sized<rondo_kernel_desc>(), sized<rondo_kernel_desc>()};
    for (rondo_kernel_desc& kernel : kernels) {
      kernel.fn = add;
      kernel.user_data = this;
    }
    kernels[kOnCaller].flags = RONDO_KERNEL_ON_CALLER;
    auto desc = sized<rondo_callable_desc>();
    desc.flags = RONDO_CALLABLE_STATIC_GRAPH;
    desc.kernels = kernels;
    desc.kernel_count = 2;
    desc.user_data = this;
    desc.orchestration = [](rondo_orch* orch, const rondo_args* /*args*/, void* self) {
      static_cast<Pair*>(self)->script_(orch);
      return 0;
    };
    REQUIRE(rondo_bind_callable(worker, &desc, &callable_, nullptr) == RONDO_OK);
  }
  Pair(const Pair&) = delete;
  ~Pair() { rondo_unbind_callable(callable_); }

  Outcome run() {
    Outcome outcome;
    outcome.status =
        rondo_run_prepared(callable_, nullptr, nullptr, &outcome.stats, &outcome.error);
    return outcome;
  }

  std::atomic<int> here = 0, elsewhere = 0;

 private:
  Orchestration script_;
  std::thread::id thread_ = std::this_thread::get_id();
  rondo_callable* callable_ = nullptr;
};

rondo_task task_of(uint32_t kernel, const rondo_arg* arg = nullptr, uint32_t blocks = 1) {
  static constexpr uint64_t kKernels[] = {kAnywhere, kOnCaller};
  auto task = sized<rondo_task>();
  task.kernel = kernel;
  task.args = {arg, &kKernels[kernel], arg != nullptr ? 1U : 0U, 1};
  task.block_count = blocks;
  return task;
}

void submit(rondo_orch* orch, const rondo_task& task) { rondo_submit(orch, &task, nullptr); }

}  // namespace

TEST_CASE("tasks, blocks and members of such a kernel stay on the caller, streamed and replayed") {
  const bool is_sim = std::string(rondo_platform_name()) == "sim";
  const char* options = GENERATE("{}", R"({"seed": 3})", R"({"seed": 8})");
  Chip chip({.cores = 3, .platform_options = is_sim ? options : nullptr});
  int64_t x = 0;
  const rondo_tensor view = word(x);
  const rondo_arg arg{&view, RONDO_INOUT};
  Pair pair(chip, [&](rondo_orch* orch) {
    for (int round = 0; round < 20; ++round) {
      submit(orch, task_of(kAnywhere, &arg));
      submit(orch, task_of(kOnCaller, &arg));
      submit(orch, task_of(kOnCaller, nullptr, 4));
      const rondo_task first = task_of(kAnywhere, &arg), second = task_of(kOnCaller);
      const rondo_task* members[] = {&first, &second};
      rondo_submit_group(orch, members, 2, 0, nullptr);
    }
  });
  for (int run = 1; run <= 3; ++run) {
    const Outcome outcome = pair.run();
    CHECK_OK(outcome);
    CHECK(outcome.stats.replayed == (run > 1 ? 1 : 0));
    CHECK(x == run * 60);
    CHECK(pair.here == run * 120);
    CHECK(pair.elsewhere == 0);
  }
}

TEST_CASE("a ready task of such a kernel runs by the next call on orch") {
  Chip chip;
  int64_t x = 0;
  const rondo_tensor view = word(x);
  const rondo_arg arg{&view, RONDO_INOUT};
  const bool by_scopes = GENERATE(false, true);
  if (by_scopes && std::string(rondo_platform_name()) == "sim")
    return;  // Scopes take no time there.
  Pair pair(chip, [&](rondo_orch* orch) {
    submit(orch, task_of(kOnCaller));
    CHECK(pair.here == 1);
    submit(orch, task_of(kAnywhere, &arg));
    submit(orch, task_of(kOnCaller, &arg));
    CHECK(eventually([&] {
      if (!by_scopes) submit(orch, task_of(kAnywhere));
      if (by_scopes && rondo_scope_begin(orch, 0) == RONDO_OK) rondo_scope_end(orch);
      return pair.here == 2;
    }));
  });
  CHECK_OK(pair.run());
}

TEST_CASE("a task of such a kernel that core 0 could not run is refused") {
  Chip chip({.cores = 2, .cubes = 2});
  const uint32_t other_cube = 1;
  rondo_task task = task_of(kOnCaller, nullptr, 2);
  Pair pair(chip, [&](rondo_orch* orch) { submit(orch, task); });
  task.flags = RONDO_TASK_SYNC_START;
  CHECK_THAT(pair.run().message(), contains("must start together"));
  task.flags = 0;
  task.targets = &other_cube;
  task.target_count = 1;
  CHECK_THAT(pair.run().message(), contains("RONDO_KERNEL_ON_CALLER"));
}
