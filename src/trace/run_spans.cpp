// A run's spans. Every stage is offered, and the level's table says which of them it has.
#include "trace/span_log.h"
#include "trace/writers.h"

namespace rondo::trace {
namespace {

struct Span {
  Stage stage;
  uint64_t begin_ns;
  uint64_t end_ns;
  bool is_modelled = false;
  const char* kernel = nullptr;
  uint64_t thread = 0;  // 0 for this one.
};

// Keeps the first failure, and logs nothing after it.
class Logger {
 public:
  Logger(const Invocation& invocation, TimeLimit* limit, rondo_error* error)
      : invocation_(invocation), limit_(limit), error_(error) {}

  template <class AddAttributes>
  void log(const Span& span, AddAttributes add_attributes) {
    const SpanName& name = (*invocation_.level)[span.stage];
    if (name.text == nullptr || status_ != RONDO_OK) return;
    SpanLine line(span.thread != 0 ? span.thread : thread_, invocation_.number,
                  invocation_.callable->identity(), name.depth);
    line.raw(name.text);
    if (name.is_kernels()) line.encoded(shortened(span.kernel));
    line.attribute("ts", span.begin_ns).attribute("dur", span.end_ns - span.begin_ns);
    if (span.is_modelled) line.attribute("clk", "dev");
    add_attributes(line);
    if (span.kernel != nullptr && !name.is_kernels())
      line.attribute("kernel", shortened(span.kernel));
    status_ = line.emit(limit_, error_);
  }

  void log(const Span& span) {
    log(span, [](SpanLine& /*line*/) {});
  }

  SpanLine& describe(SpanLine& line, Status status) const {
    return line.attribute("callable", shortened(invocation_.callable->name()))
        .attribute("status", status_name(status));
  }

  [[nodiscard]] Status status() const { return status_; }

 private:
  const Invocation& invocation_;
  TimeLimit* limit_;
  rondo_error* error_;
  uint64_t thread_ = system_thread_id();
  Status status_ = RONDO_OK;
};

Span on_device(const FinishedRun& run, Stage stage, Interval time) {
  const uint64_t begin_ns = run.records.clock.start_ns() + run.ns(time.begin);
  return {stage, begin_ns, begin_ns + run.ns(time), run.records.is_modelled};
}

void log_child(const FinishedRun& run, uint32_t lane_index, Logger& logger) {
  const Lane& lane = run.records.lanes[lane_index];
  for (size_t index = 0; index < lane.slices.size(); ++index) {
    run.limit.check();
    const Slice& slice = lane.slices[index];
    const Ticks handover = lane.handovers[index];
    for (Span span : {on_device(run, Stage::kBlock, {slice.time.begin, handover}),
                      on_device(run, Stage::kCompletion, {handover, slice.time.end})}) {
      span.kernel = run.kernels()[slice.kernel].name;
      logger.log(span, [&](SpanLine& line) {
        line.attribute("task", slice.task).attribute("child", lane_index - run.chip.core_count);
        line.attribute("member", slice.member);
      });
    }
  }
}

void log_tasks(const FinishedRun& run, Logger& logger) {
  const Records& records = run.records;
  for (size_t task = 0; task < std::min<uint64_t>(records.submits.size(), run.stats.task_count);
       ++task) {
    run.limit.check();
    logger.log(on_device(run, Stage::kSubmit, records.submits[task]),
               [&](SpanLine& line) { line.attribute("task", task + 1); });
  }
  for (uint32_t core = 0; core < run.chip.core_count; ++core) {
    for (const Slice& slice : records.lanes[core].slices) {
      run.limit.check();
      Span span = on_device(run, Stage::kBlock, slice.time);
      span.kernel = run.kernels()[slice.kernel].name;
      span.thread = records.lanes[core].thread;
      logger.log(span, [&](SpanLine& line) {
        line.attribute("task", slice.task).attribute("core", core);
        line.attribute("block", slice.block).attribute("member", slice.member);
      });
    }
  }
  for (uint32_t lane = run.chip.core_count; lane < run.lane_count(); ++lane) {
    if (!records.lanes[lane].stream) log_child(run, lane, logger);
  }
  for (const Deferral& deferral : find_deferrals(records)) {
    run.limit.check();
    Span span = on_device(run, Stage::kCompletion, deferral.time);
    span.kernel = run.kernels()[deferral.slice->kernel].name;
    logger.log(span, [&](SpanLine& line) { line.attribute("task", deferral.slice->task); });
  }
}

}  // namespace

Status log_run(const FinishedRun& run, uint64_t turn_ns, uint64_t ended_ns, Status status,
               Omission omission, rondo_error* error) {
  const Records& records = run.records;
  Logger logger(run.invocation, &run.limit, error);
  logger.log({Stage::kBind, turn_ns, records.has_begun ? records.wall_begin_ns : ended_ns});
  if (records.has_begun) {
    omission = std::max(omission, attempt([&] { log_tasks(run, logger); }));
    logger.log(on_device(run, Stage::kOrchestration, {0, records.orchestration_end}));
    logger.log(on_device(run, Stage::kScheduling, records.scheduling));
    logger.log(on_device(run, Stage::kDeviceWall, {0, Records::kEnd}));
    logger.log({Stage::kRunnerRun, records.wall_begin_ns, records.wall_end_ns});
  }
  const uint64_t now_ns = platform::now_ns();
  logger.log({Stage::kValidate, records.has_begun ? records.wall_end_ns : ended_ns, now_ns});
  logger.log({Stage::kRun, run.invocation.began_ns, now_ns}, [&](SpanLine& line) {
    logger.describe(line, status).attribute("tasks", run.stats.task_count);
    line.attribute("replayed", run.stats.replayed);
    if (omission != Omission::kNone) line.attribute("incomplete", name_of(omission));
  });
  return logger.status();
}

Status log_prewarm(const Invocation& invocation, Status status, rondo_error* error) {
  Logger logger(invocation, nullptr, error);
  logger.log({Stage::kPrewarm, invocation.began_ns, platform::now_ns()},
             [&](SpanLine& line) { logger.describe(line, status); });
  return logger.status();
}

}  // namespace rondo::trace
