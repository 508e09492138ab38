// Every fourth seed takes the paths that onboard keeps for cheap tasks. Each path is told by the
// order of calls that only it gives.
#include <map>
#include <set>

#include "sim_chip.h"
#include "support/program_checks.h"
#include "support/traces.h"

using namespace harness;

namespace {

constexpr uint64_t kTaskCount = 400;
constexpr int kLastSeed = 160;

struct Note {
  uint64_t task;
  uint32_t core;
  uint64_t submit_in_progress;  // Or 0.

  bool operator==(const Note&) const = default;
};
using Notes = std::vector<Note>;

// Independent tasks, in rings with room for all. No real chip would take them for cheap.
class Witness {
 public:
  Witness(int seed, uint32_t cores, uint32_t flags = 0)
      : options_("{\"default_cost_ns\": 250000, " + seed_member(seed) + "}"),
        chip_({.cores = cores, .flags = flags, .platform_options = options_.c_str()}),
        graph_(chip_, kStatic, [this](Orch& orch) {
          for (submit_ = 1; submit_ <= kTaskCount; ++submit_)
            orch.submit({}, [this](Call call) {
              notes_.push_back({call->task, call->core, submit_});
            });
          submit_ = 0;
        }) {}

  static rondo_call_config roomy() { return rings({.window = 512, .heap = 1024, .pool = 64}); }

  Notes run(const rondo_call_config& config = roomy()) {
    const Outcome outcome = graph_.run({}, config);
    CHECK_OK(outcome);
    CHECK(notes_.size() == kTaskCount);
    CHECK(outcome.stats.device_wall_ns >= kTaskCount * 250'000 / rondo_worker_core_count(chip_));
    return std::exchange(notes_, {});
  }

 private:
  std::string options_;
  Chip chip_;
  Graph graph_;
  Notes notes_;
  uint64_t submit_ = 0;
};

std::set<std::string> streamed_paths(const Notes& notes) {
  std::set<std::string> paths;
  std::map<uint64_t, size_t> done_after_submit;
  for (size_t at = 0; at < notes.size(); ++at) {
    const Note& note = notes[at];
    if (note.core == 0 && note.submit_in_progress != 0)
      done_after_submit[note.submit_in_progress] = at + 1;
    if (note.core == 0 && note.task == note.submit_in_progress) {
      const bool has_drained = at != 0 && notes[at - 1].submit_in_progress == note.task;
      paths.insert(has_drained ? "drained, then inline" : "inline");
    } else if (paths.count("inline") != 0) {
      paths.insert("inline, then scheduled");
    }
  }
  // Core 0 has helped within a submit, and stopped with about 32 tasks a core left.
  for (const auto& [submit, done] : done_after_submit) {
    if (submit % 64 == 0 && submit - done >= 32 && submit - done <= 64) paths.insert("trimmed");
  }
  return paths;
}

// Of two cores. Lanes give each one half of the tasks, which it runs in order.
std::string replayed_path(const Notes& notes) {
  uint64_t in_order = 0;
  while (in_order < notes.size() && notes[in_order] == Note{in_order + 1, 0, 0}) ++in_order;
  if (in_order == kTaskCount) return "in order";
  // A stretch of 64 tasks is judged only at its end, so it is the timer that stops it sooner.
  if (in_order >= 20)
    return in_order % 64 == 0 ? "in order, until slow" : "in order, until stalled";
  uint64_t next[] = {1, kTaskCount / 2 + 1};
  uint64_t in_lanes = 0;
  while (in_lanes < notes.size() && notes[in_lanes].task == next[notes[in_lanes].core]++)
    ++in_lanes;
  if (in_lanes == kTaskCount) return "lanes";
  return in_lanes >= 20 ? "lanes, until dissolved" : "queues";
}

}  // namespace

TEST_CASE("seeds reach every path for cheap tasks, whatever the costs") {
  std::set<std::string> paths;
  for (int seed = 4; seed <= kLastSeed; seed += 4) {
    Witness witness(seed, 2);
    paths.merge(streamed_paths(witness.run()));
    paths.insert(replayed_path(witness.run()));
  }
  for (const char* path :
       {"inline", "drained, then inline", "inline, then scheduled", "trimmed", "in order",
        "in order, until slow", "in order, until stalled", "lanes", "lanes, until dissolved"}) {
    CAPTURE(path);
    CHECK(paths.count(path) == 1);
  }
}

TEST_CASE("other seeds, and RONDO_WORKER_NO_INLINE, take none of them") {
  for (int seed = 0; seed <= 12; ++seed) {
    const bool is_fourth = seed != 0 && seed % 4 == 0;
    Witness witness(seed, 2, is_fourth ? uint32_t{RONDO_WORKER_NO_INLINE} : 0);
    CHECK(streamed_paths(witness.run()).empty());
    CHECK(replayed_path(witness.run()) == "queues");
  }
}

TEST_CASE("a seed that takes them gives one order on any worker and run, traced or not") {
  const uint32_t cores = GENERATE(1, 2, 5);
  const Traces traces;
  const rondo_call_config traced =
      traces.config(RONDO_DIAGNOSTIC_SWIMLANE | RONDO_DIAGNOSTIC_DEPS | RONDO_DIAGNOSTIC_SCOPES,
                    Witness::roomy());
  for (int seed = 4; seed <= 40; seed += 4) {
    CAPTURE(cores, seed);
    Witness witness(seed, cores);
    Witness twin(seed, cores);
    CHECK((witness.run() == twin.run(traced)));
    const Notes replayed = witness.run();
    CHECK((witness.run() == replayed));
    CHECK((twin.run(traced) == replayed));
  }
}

TEST_CASE("a streamed run of such a seed does not depend on the runs before it") {
  for (int seed = 4; seed <= 60; seed += 4) {
    Notes notes;
    Chip chip = sim_chip(seed_member(seed), 2);
    Graph graph(chip, {}, [&](Orch& orch) {
      for (uint64_t task = 0; task < kTaskCount; ++task)
        orch.submit({}, [&](Call call) { notes.push_back({call->task, call->core, 0}); });
    });
    const uint64_t first_ns = graph.run({}, Witness::roomy()).stats.device_wall_ns;
    const Notes first = std::exchange(notes, {});
    CHECK(graph.run({}, Witness::roomy()).stats.device_wall_ns == first_ns);
    CHECK((notes == first));
  }
}

// RONDO_TEST_SEED_COUNT=N tries more.
TEST_CASE("random programs of plain tasks equal their serial runs on those paths") {
  const char* text = std::getenv("RONDO_TEST_SEED_COUNT");
  const int seed_count = text == nullptr ? 24 : std::stoi(text);
  for (int seed = 4; seed <= 4 * seed_count; seed += 4) {
    CAPTURE(seed);
    Random random(seed);
    const uint32_t cores = random.one_of({1, 2, 2, 3, 8});
    Program program = generate_program(seed, {.step_count = random.one_of({20, 150, 400}),
                                              .buffer_bytes = random.one_of({256, 2048}),
                                              .cores = 1,
                                              .cubes = 1,
                                              .repeat_percent = random.one_of({20, 95}),
                                              .gang_permille = 0,
                                              .waits = random.percent(10)});
    // One task with a plan would keep a whole replay in the queues.
    const bool defers = random.percent(50);
    for (Step& step : program.steps) {
      if (step.kind == Step::kTask) step.flags = 0;
    }
    for (Job& job : program.jobs) {
      job.targets.clear();
      job.blocks = 1;
      job.working_block = 0;
      job.priority = 0;
      if (!defers) job.deferral = Deferral::kNone;
    }
    Chip chip = sim_chip(seed_member(seed), cores);
    const rondo_call_config config = random_rings(random, program);
    check_static(chip, program, random, config);
  }
}
