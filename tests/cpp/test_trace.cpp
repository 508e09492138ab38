// Diagnostics.
#include <filesystem>

#include "fixtures.h"

TEST_CASE("spans reach the log") {
  const auto log = std::make_shared<std::string>();
  set_log([log](const std::string& line) { *log += line; });
  {
    const TraceSpan outer("app", "step");
    chip().bind(one_task([](Call&) {})).run({}, {.diagnostics = RONDO_DIAGNOSTIC_SPANS});
    TraceSpan("app", "load", 1).attribute("file", "a b").end();
    check_throws(RONDO_INVALID_ARGUMENT, "ts",
                 [] { TraceSpan("app", "bad").attribute("ts", "1").end(); });
  }
  set_log(nullptr);
  CHECK(log.use_count() == 1);
  CHECK_THAT(*log, contains("name=" + span_name("host") + " "));
  CHECK_THAT(*log, contains("depth=0 name=ext.app.step "));
  CHECK_THAT(*log, contains(" file=a%20b\n"));
  CHECK(log->find("ext.app.load") == log->rfind("ext.app.load"));
  check_throws(RONDO_NOT_FOUND, "none", [] { span_name("none"); });
}

TEST_CASE("diagnostics are written under the prefix") {
  namespace fs = std::filesystem;
  const std::string folder = "cpp-trace-" + platform_name();
  fs::remove_all(folder);
  const Worker worker = chip();
  const Callable callable = worker.bind(one_task(increment));
  Ints values{1};
  Config config{
      .diagnostics = RONDO_DIAGNOSTIC_ARGS, .output_prefix = folder, .dump_tasks = "only"};
  callable.start({inout(Tensor(values))}, Config::from_json(config.to_json())).wait();
  CHECK(fs::exists(fs::directory_iterator(folder)->path() / "args/task1.arg0.after.npy"));
  config.dump_tasks = "gemm";
  check_throws(RONDO_INVALID_ARGUMENT, "gemm",
               [&] { callable.run({}, Config::from_json(config.to_json())); });
  fs::remove_all(folder);
}
