#include <unistd.h>

#include <csignal>

#include "fixtures.h"
#include "support/child_plugin.h"

namespace {

using Longs = std::vector<int64_t>;

Worker host(uint32_t flags = 0) {
  return Worker({.level = RONDO_LEVEL_HOST, .core_count = 1, .child_count = 2, .flags = flags});
}

Program child_plugin(const char* name = "chip") { return Program::plugin(RONDO_TEST_CHILD, name); }

// Runs an orchestration that is given the kernel of `child`.
void with_child(const Worker& worker, const Program& child,
                const std::function<void(Orch&, Kernel)>& body, const Config& config = {}) {
  Program program;
  const Kernel kernel = program.child("child", child);
  program.orchestration([&](Orch& orch, const Args&) { body(orch, kernel); });
  worker.bind(program).run({}, config);
}

Longs fetch(const Worker& worker, const Tensor& tensor) {
  Longs values(static_cast<size_t>(tensor.size()));
  worker.copy(Tensor(values), tensor);
  return values;
}

// Child i adds i + 1 to its resident {10, 20}, and then all are summed in place.
std::vector<Buffer> sum_over_children(const Worker& worker, const Program& child) {
  const Longs start{10, 20};
  std::vector<Buffer> buffers;
  std::vector<Tensor> parts;
  for (uint32_t space = 1; space <= worker.child_count(); ++space) {
    parts.push_back(buffers.emplace_back(worker.malloc<int64_t>({2}, space)).tensor());
    worker.copy(parts.back(), Tensor(start));
  }
  with_child(worker, child, [&](Orch& orch, Kernel kernel) {
    for (uint32_t i = 0; i < orch.child_count(); ++i)
      orch.submit(kernel, {inout(parts[i]), harness::kAdd, i + 1});
    submit_collective(orch, {RONDO_ALL_REDUCE, parts, parts});
  });
  return buffers;
}

}  // namespace

TEST_CASE("a group runs on children, each under its own config") {
  const Worker worker = host();
  CHECK(worker.rank() == 0);
  check_throws(RONDO_INVALID_STATE, "rank", [&] { worker.serve(); });
  harness::ChildFacts facts[2] = {};
  const auto member = [&](Kernel kernel, int index) {
    const Tensor view(&facts[index].pid, {sizeof facts[0] / sizeof(int64_t)});
    return Task(kernel, {out(view), harness::kIdentify});
  };
  const auto group = [&](Orch& orch, Kernel kernel) {
    orch.submit_group(
        {member(kernel, 0).targets({1}), member(kernel, 1).config({.run_scalars = {8}})});
  };
  with_child(worker, child_plugin(), group, {.run_scalars = {7}});
  CHECK(facts[0].parent_pid == getpid());
  CHECK(facts[0].pid != facts[1].pid);
  CHECK(Longs{facts[0].rank, facts[0].run_scalar, facts[1].rank, facts[1].run_scalar} ==
        Longs{0, 7, 1, 8});

  check_throws(RONDO_HEAP_EXHAUSTED, "on child", [&] {
    with_child(worker, child_plugin(), [](Orch& orch, Kernel kernel) {
      orch.submit(Task(kernel, {harness::kAllocate, 4096})
                      .config(Config::from_json(R"({"runtime_env": {"ring_heap": 1024}})")));
    });
  });
  check_throws(RONDO_INVALID_ARGUMENT, "pointer",
               [&] { with_child(worker, one_task(increment), [](Orch&, Kernel) {}); });
}

TEST_CASE("resident tensors cannot be read, and go with their child") {
  const Worker worker = host();
  const std::vector<Buffer> buffers = sum_over_children(worker, child_plugin());
  const Tensor second = buffers[1].tensor();
  CHECK(fetch(worker, second) == Longs{23, 43});
  check_throws(RONDO_INVALID_ARGUMENT, "child's memory",
               [&] { second.slice(0, 1, 2).elements<int64_t>(); });

  check_throws(RONDO_CHILD_LOST, "child 1", [&] {
    with_child(worker, child_plugin(), [&](Orch& orch, Kernel kernel) {
      orch.submit(kernel, {in(second), harness::kRaise, SIGKILL});
    });
  });
  check_throws(RONDO_STALE_TENSOR, "stale", [&] { fetch(worker, second); });
  CHECK(fetch(worker, buffers[0].tensor()) == Longs{23, 43});
  CHECK(fetch(worker, sum_over_children(worker, child_plugin())[1].tensor()) == Longs{23, 43});
}

// ThreadSanitizer lets no forked child of a threaded process start threads.
#ifndef RONDO_TESTS_SANITIZED
TEST_CASE("lambdas run in forked children, and their exceptions come back as text") {
  const Worker worker = host(RONDO_WORKER_FORK);
  const Buffer resident = worker.malloc<int64_t>({3}, 2);
  Longs staged(3);
  auto base = std::make_shared<int64_t>(100);
  const std::weak_ptr<int64_t> watcher = base;
  Callable callable;
  {
    Program child;
    const Kernel fill = child.kernel("fill", [base = std::move(base)](Call& call) {
      if (call.run_scalar<bool>(0)) throw std::domain_error("no such row");
      const Longs values{*base, call.scalar<int64_t>(0), call.scalar<int64_t>(1)};
      std::copy(values.begin(), values.end(), call.tensor(0).data<int64_t>());
    });
    child.orchestration([=](Orch& orch, const Args& args) {
      orch.submit(fill, {out(args.tensor(0)), orch.rank(), orch.member_count()});
    });
    Program parent;
    const Kernel kernel = parent.child("child", child);
    parent.orchestration([&, kernel](Orch& orch, const Args&) {
      orch.submit_group(
          {Task(kernel, {out(Tensor(staged))}), Task(kernel, {out(resident.tensor())})});
    });
    callable = worker.bind(parent);
  }
  check_throws(RONDO_KERNEL_FAILED, "no such row", [&] { callable.run({}, {.run_scalars = {1}}); });
  callable.start({}, {.run_scalars = {0}}).wait();
  CHECK(staged == Longs{100, 0, 2});
  CHECK(fetch(worker, resident.tensor()) == Longs{100, 1, 2});
  callable = {};
  CHECK(watcher.expired());
}
#endif

TEST_CASE("a collective takes each of its options") {
  const Worker worker = host();
  const DeviceMesh mesh({2, 1}, {"dp", "tp"});
  const Longs first{1, 5};
  const Longs second{3, 4};
  const std::vector<Tensor> inputs{Tensor(first, {1, 2}), Tensor(second, {1, 2})};
  Longs all;
  // Member 0's output is the start of `all`, and member 1's the rest.
  const auto collective = [&](uint32_t kind, int64_t length_0, int64_t length_1) {
    all.assign(static_cast<size_t>(length_0 + length_1), 0);
    return Collective(kind, inputs,
                      {Tensor(all.data(), {1, length_0}), Tensor(&all[length_0], {1, length_1})})
        .tensor_dim(1);
  };
  const auto result = [&](const Collective& what) {
    with_child(worker, child_plugin(), [&](Orch& orch, Kernel) { submit_collective(orch, what); });
    return all;
  };
  CHECK(result(collective(RONDO_ALL_REDUCE, 2, 2).reduction(RONDO_REDUCE_MAX)) ==
        Longs{3, 5, 3, 5});
  CHECK(result(collective(RONDO_ALL_REDUCE, 2, 2).over(mesh, "tp")) == Longs{1, 5, 3, 4});
  CHECK(result(collective(RONDO_REDUCE_SCATTER, 1, 1).over(mesh).priority(1)) == Longs{4, 9});
  CHECK(result(collective(RONDO_BROADCAST, 2, 2).root(1)) == Longs{3, 4, 3, 4});
  CHECK(result(collective(RONDO_ALL_TO_ALL, 1, 3).splits({{0, 2}, {1, 1}})) == Longs{3, 1, 5, 4});
  check_throws(RONDO_INVALID_ARGUMENT, "2 lengths for each of 2", [&] {
    result(collective(RONDO_ALL_TO_ALL, 2, 2).splits({{1, 1}, {2}}));
  });
  check_throws(RONDO_INVALID_ARGUMENT, "one output", [&] {
    result({RONDO_ALL_REDUCE, inputs, {inputs[0]}});
  });
}

// Every rank of a job of two runs this.
TEST_CASE("a pod sums the resident tensors of its ranks", "[pod]") {
  const Worker worker({.level = RONDO_LEVEL_POD, .core_count = 1, .child_count = 1});
  REQUIRE(worker.child_count() == 2);
  if (worker.rank() != 0) {
    worker.serve();
    return;
  }
  for (const Buffer& part : sum_over_children(worker, child_plugin("host")))
    CHECK(fetch(worker, part.tensor()) == Longs{23, 43});
}
