// What recording costs, and how a replay copes when its kernels stop being cheap.
#include "benchmarks.h"
#include "job.h"

namespace bench {
namespace {

Sample recording_run(Job& job, const Worker& worker) {
  const rondo_run_stats stats = job.run(job.bind(worker, RONDO_CALLABLE_STATIC_GRAPH));
  require(stats.recorded == 1, "the run left no recording");
  return per_task(stats);
}

// The second run of a new callable, and with `counts_both` its first too.
Sample first_replay(Job& job, const Worker& worker, bool counts_both = false) {
  const Callable callable = job.bind(worker, RONDO_CALLABLE_STATIC_GRAPH);
  const rondo_run_stats first = job.run(callable);
  const rondo_run_stats second = job.run(callable);
  require(second.replayed == 1, "the run was not replayed");
  return {per_task(second).ns + (counts_both ? per_task(first).ns : 0)};
}

// A manual scope whose tasks write one word, with a nested scope after each that reads it or not.
Workload manual_with_nested(uint64_t tasks, bool nested_reads) {
  return {2 * kLineWords, [=](Emitter& emitter, const rondo_tensor& words) {
            const rondo_tensor own = box(words, 0, 1, 1, 1);
            const rondo_tensor other = box(words, kLineWords, 1, 1, 1);
            if (emitter.orch() != nullptr) rondo_scope_begin(emitter.orch(), RONDO_SCOPE_MANUAL);
            while (emitter.task_count() < tasks) {
              // Either way the nested tasks keep the manual ones in order.
              emitter.submit({inout(own)});
              emitter.begin_scope();
              emitter.submit({nested_reads ? in(own) : inout(own), inout(other)});
              emitter.end_scope();
            }
          }};
}

// Time and memory per task, to record and compile. A streamed run comes first, so that the rings
// count for neither.
Case first_recording(uint64_t tasks) {
  return [=] {
    return in_fresh_process([=] {
      Job job(repeated_stencil(tasks));
      const Worker worker = make_worker(RONDO_WORKER_NO_INLINE);
      job.run(job.bind(worker));
      const double before = peak_resident_bytes();
      Sample sample = first_replay(job, worker, true);
      sample.bytes = (peak_resident_bytes() - before) / static_cast<double>(tasks);
      return sample;
    });
  };
}

// Tasks whose id is past the run scalar take 20 us.
int32_t slowing_kernel(const rondo_kernel_call* call) {
  if (call->task > call->run_scalars[0]) {
    const double end = now_ns() + 20'000;
    while (now_ns() < end) continue;
  }
  return mix_kernel(call);
}

// The time of the one slow run that follows many cheap ones.
Case first_slow_run(Job& job, const Worker& worker, uint64_t cheap_tasks) {
  return [&job, &worker, cheap_tasks] {
    const Callable callable = job.bind(worker, RONDO_CALLABLE_STATIC_GRAPH, {slowing_kernel});
    uint64_t last_cheap_task = UINT64_MAX;
    rondo_call_config config{};
    config.struct_size = sizeof config;
    config.run_scalars = &last_cheap_task;
    config.run_scalar_count = 1;
    for (int i = 0; i < 100; ++i) job.run(callable, &config);
    last_cheap_task = cheap_tasks;
    const rondo_run_stats stats = job.run(callable, &config);
    require(stats.replayed == 1, "the run was not replayed");
    return Sample{static_cast<double>(stats.host_wall_ns)};
  };
}

}  // namespace

void record() {
  Job job(repeated_stencil(100'000));
  const Worker worker = make_worker(RONDO_WORKER_NO_INLINE);
  const Callable streamed = job.bind(worker);
  job.run(streamed);
  const auto cost = medians(
      {[&] { return per_task(job.run(streamed)); }, [&] { return recording_run(job, worker); },
       [&] { return first_replay(job, worker); }},
      15);
  print_figure("streamed", cost[0].ns, "ns a task");
  print_figure("recording", cost[1].ns, "ns a task");
  print_figure("first replay", cost[2].ns, "ns a task");
  print_at_most("recording / streamed", cost[1].ns / cost[0].ns, 1.5);
}

void record_scale() {
  const auto cost = medians({first_recording(100'000), first_recording(1'000'000)}, 5);
  print_figure("100k tasks", cost[0].ns, "ns a task");
  print_figure("1M tasks", cost[1].ns, "ns a task");
  print_figure("100k tasks, resident", cost[0].bytes, "bytes a task");
  print_figure("1M tasks, resident", cost[1].bytes, "bytes a task");
  print_at_most("time per task, 1M / 100k", cost[1].ns / cost[0].ns, 1.5);
  print_at_most("memory per task, 1M / 100k", cost[1].bytes / cost[0].bytes, 1.5);

  const Worker worker = make_worker(RONDO_WORKER_NO_INLINE);
  for (const bool nested_reads : {false, true}) {
    Job small(manual_with_nested(4'000, nested_reads));
    Job medium(manual_with_nested(40'000, nested_reads));
    Job large(manual_with_nested(400'000, nested_reads));
    const auto compiled = [&](Job& job) -> Case {
      return [&] { return first_replay(job, worker, true); };
    };
    const auto manual = medians({compiled(small), compiled(medium), compiled(large)}, 3);
    print_figure(
        nested_reads ? "manual scope, nested readers, 4k" : "manual scope, nested writers, 4k",
        manual[0].ns, "ns a task");
    print_at_most("40k / 4k", manual[1].ns / manual[0].ns, 2);
    print_at_most("400k / 4k", manual[2].ns / manual[0].ns, 2);
  }
}

void slowdown() {
  constexpr uint64_t kTasks = 4096;
  Job job(repeated_stencil(kTasks));
  const Worker one = make_worker(0, 1);
  const Worker all = make_worker(0);
  const auto time =
      medians({first_slow_run(job, one, 0), first_slow_run(job, all, 0),
               first_slow_run(job, one, kTasks / 2), first_slow_run(job, all, kTasks / 2)},
              7);
  const double target = 0.8 * rondo_worker_core_count(all.get());
  print_figure("slow from the start, one core", time[0].ns / 1e6, "ms");
  print_figure("slow from the start, all cores", time[1].ns / 1e6, "ms");
  print_figure("slow from halfway, one core", time[2].ns / 1e6, "ms");
  print_figure("slow from halfway, all cores", time[3].ns / 1e6, "ms");
  print_at_least("speed-up, slow from the start", time[0].ns / time[1].ns, target);
  print_at_least("speed-up, slow from halfway", time[2].ns / time[3].ns, target);
}

}  // namespace bench
