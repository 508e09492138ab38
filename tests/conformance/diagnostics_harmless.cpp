// Diagnostics never kill the process, outlast a timeout by much, or change what a run returns.
#include <fcntl.h>
#ifdef __linux__
#include <sys/resource.h>
#endif

#include <csignal>

#include "support/harness.h"
#include "support/traces.h"

using namespace harness;

namespace {

// Sends stderr to a pipe for as long as it lasts.
class StderrPipe {
 public:
  StderrPipe() {
#ifdef _WIN32
    REQUIRE(_pipe(ends_, 4096, _O_BINARY) == 0);
#else
    REQUIRE(pipe(ends_) == 0);
#endif
    dup2(ends_[1], STDERR_FILENO);
  }
  StderrPipe(const StderrPipe&) = delete;
  ~StderrPipe() {
    dup2(saved_, STDERR_FILENO);
    for (const int descriptor : {saved_, ends_[0], ends_[1]}) {
      if (descriptor >= 0) close(descriptor);
    }
  }

  void close_reader() { close(std::exchange(ends_[0], -1)); }

 private:
  int saved_ = dup(STDERR_FILENO);
  int ends_[2] = {};
};

#ifdef __linux__
// Gives the signal its default action, which is to kill, and shows that it is left so.
class Fatal {
 public:
  explicit Fatal(int number) : number_(number), before_(std::signal(number, SIG_DFL)) {}
  Fatal(const Fatal&) = delete;
  ~Fatal() {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    CHECK(sigismember(&mask, number_) == 0);
    CHECK(std::signal(number_, before_) == SIG_DFL);
  }

 private:
  int number_;
  void (*before_)(int);
};
#endif

rondo_status emit_a_span() {
  auto span = sized<rondo_span>();
  span.producer = span.name = "x";
  return rondo_span_emit(&span, nullptr);
}

}  // namespace

TEST_CASE("spans on a closed pipe are an error, and no signal") {
#ifdef __linux__
  const Fatal fatal(SIGPIPE);
#endif
  Chip chip;
  const Traces traces;
  StderrPipe pipe;
  pipe.close_reader();
  const Outcome outcome =
      chip.run(traces.config(RONDO_DIAGNOSTIC_SPANS), [](Orch& orch) { orch.submit(); });
  CHECK_STATUS(outcome, RONDO_IO_ERROR);
  CHECK_THAT(outcome.message(), contains("Broken pipe"));
  CHECK(emit_a_span() == RONDO_IO_ERROR);
}

#ifdef __linux__
TEST_CASE("a SIGPIPE that the program had pending stays pending, and none is added") {
  sigset_t signals, before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  const bool is_raised = GENERATE(false, true);
  if (is_raised) pthread_kill(pthread_self(), SIGPIPE);
  StderrPipe pipe;
  pipe.close_reader();
  CHECK(emit_a_span() == RONDO_IO_ERROR);
  const timespec at_once{};
  CHECK((sigtimedwait(&signals, nullptr, &at_once) == SIGPIPE) == is_raised);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

TEST_CASE("a file past the size limit is an error, and no signal") {
  const Fatal fatal(SIGXFSZ);
  Chip chip;
  const Traces traces;
  const uint32_t bit = GENERATE(as<uint32_t>(), RONDO_DIAGNOSTIC_SWIMLANE, RONDO_DIAGNOSTIC_DEPS,
                                RONDO_DIAGNOSTIC_ARGS);
  std::vector<int64_t> data(1000);
  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
  const rlimit small{4096, before.rlim_max};
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  const Outcome outcome = chip.run(traces.config(bit), [&](Orch& orch) {
    for (int task = 0; task < 200; ++task)
      orch.submit({inout(words(data.data(), 1000))}, [&] { ++data[0]; });
  });
  setrlimit(RLIMIT_FSIZE, &before);
  CHECK_STATUS(outcome, RONDO_IO_ERROR);
  CHECK_THAT(outcome.message(), contains("File too large"));
  CHECK(data[0] == 200);
}

TEST_CASE("a cancel ends spans that wait for a pipe which nobody reads", "[onboard]") {
  Chip chip;
  const Traces traces;
  const Token token;
  const StderrPipe pipe;
  const Outcome outcome =
      chip.run(traces.config(RONDO_DIAGNOSTIC_SPANS | RONDO_DIAGNOSTIC_SWIMLANE, token.config()),
               [&](Orch& orch) {
                 int64_t value = 0;
                 for (int task = 0; task < 2000; ++task) orch.submit({inout(word(value))});
                 orch.wait(in(word(value)));
                 token.trigger();
               });
  CHECK_STATUS(outcome, RONDO_CANCELLED);
}
#endif

TEST_CASE("a cancel cuts a slow log short, and leaves the run's status alone", "[onboard]") {
  struct Log {
    Token token;
    Lines lines;
  } log;
  const auto slowly = [](const char* line, size_t, void* data) {
    static_cast<Log*>(data)->token.trigger();
    static_cast<Log*>(data)->lines.emplace_back(line);
    nap_ms(5);
  };
  Chip chip;
  const Traces traces;
  REQUIRE(rondo_log_set_callback(slowly, &log, nullptr) == RONDO_OK);
  const Outcome outcome = chip.run(
      traces.config(RONDO_DIAGNOSTIC_SPANS | RONDO_DIAGNOSTIC_SWIMLANE, log.token.config()),
      [](Orch& orch) {
        for (int task = 0; task < 1000; ++task) orch.submit();
      });
  rondo_log_set_callback(nullptr, nullptr, nullptr);
  CHECK_OK(outcome);
  CHECK(log.lines.size() < 100);
  CHECK(log.lines.back().ends_with(" status=RONDO_OK tasks=1000 replayed=0 incomplete=time\n"));
}

TEST_CASE("a timeout ends the dump of a tensor that would take hours", "[onboard]") {
  Chip chip;
  const Traces traces;
  int64_t value = 0;
  Graph graph(chip, {}, [&](Orch& orch) {
    orch.submit({in(strided(&value, RONDO_U8, {int64_t{1} << 20, int64_t{1} << 20}, {0, 0}))});
  });
  REQUIRE(rondo_prewarm(graph, nullptr, nullptr) == RONDO_OK);
  auto config = traces.config(RONDO_DIAGNOSTIC_ARGS);
  config.timeout_ms = 300;
  const Outcome outcome = graph.run({}, config);
  CHECK_STATUS(outcome, RONDO_TIMED_OUT);
  CHECK(traces.text("args/task1.arg0.before.npy").empty());
  if (!traces.lines("args.jsonl", "scalars").empty())
    CHECK(value_after(traces.text("run.json"), "\"incomplete\":") == "\"time\"");
}

TEST_CASE("a large strided tensor is dumped in row-major order") {
  constexpr int64_t kRows = 3, kColumns = 150'001;
  std::vector<int64_t> data(kRows * kColumns), expected;
  std::iota(data.begin(), data.end(), 0);
  for (int64_t row = 0; row < kRows; ++row) {
    for (int64_t column = 0; column < kColumns; ++column) expected.push_back(row + kRows * column);
  }
  Chip chip;
  const Traces traces;
  CHECK_OK(chip.run(traces.config(RONDO_DIAGNOSTIC_ARGS), [&](Orch& orch) {
    orch.submit({in(strided(data.data(), RONDO_I64, {1, kRows, kColumns}, {0, 1, kRows}))});
  }));
  const std::string_view bytes(reinterpret_cast<const char*>(expected.data()),
                               expected.size() * sizeof(int64_t));
  CHECK(traces.text("args/task1.arg0.before.npy").ends_with(bytes));
}

TEST_CASE("a graph with too many edges to list still succeeds, and says what is missing",
          "[onboard][unsanitized]") {
  constexpr int64_t kWriters = 2200;
  std::vector<int64_t> data(kWriters);
  Chip chip({.cores = 1});
  const Traces traces;
  CHECK_OK(chip.run(traces.config(RONDO_DIAGNOSTIC_SCOPES), [&](Orch& orch) {
    for (int64_t& element : data) orch.submit({out(word(element))});
    for (int64_t task = 0; task < kWriters; ++task) orch.submit({in(words(data.data(), kWriters))});
  }));
  CHECK(value_after(traces.text("run.json"), "\"incomplete\":") == "\"edges\"");
  CHECK(number_after(traces.lines("scopes.jsonl", "manual").at(0), "\"tasks\":") == 2 * kWriters);
}
