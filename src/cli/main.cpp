#include <rondo/status.h>

#include <cstdio>

#include "base/json.h"
#include "cli/command.h"
#include "cli/failure.h"
#include "cli/files.h"
#include "cli/system.h"

namespace rondo::cli {
namespace {

constexpr const Command* kCommands[] = {
#define RONDO_COMMAND(command) &(command),
#include "cli/commands.def"
#undef RONDO_COMMAND
};

void print_help() {
  std::printf("usage: %s COMMAND [ARGUMENT]...\n\n", program_name().c_str());
  for (const Command* command : kCommands) {
    std::printf("  %-10s %s\n", command->name, command->summary);
  }
  std::puts(
      "\n  --help     This text; after a command, that command's options\n"
      "  --version  The release and the platform\n\n"
      "Exit codes: 0 success, 1 results differ, 2 bad usage or input, 3 the run failed,\n"
      "4 an output could not be written, 130 interrupted.");
}

void dispatch(std::span<char* const> words) {
  if (words.empty()) refuse("no command given; see " + program_name() + " --help");
  const std::string first = words[0];
  if (first == "--help" || first == "-h" || first == "help") return print_help();
  if (first == "--version") {
    std::printf("%s %s (%s)\n", program_name().c_str(), rondo_version(), rondo_platform_name());
    return;
  }
  std::vector<const char*> names{"--help", "--version"};
  for (const Command* command : kCommands) {
    if (first == command->name) return invoke(*command, words.subspan(1));
    names.push_back(command->name);
  }
  const char* near = json::nearest(first, names);
  refuse("unknown command \"" + first + "\"; " +
         (near == nullptr ? "see " + program_name() + " --help"
                          : std::string("did you mean ") + near + "?"));
}

int report(int exit_code, const char* message) {
  (void)std::fflush(stdout);
  (void)std::fprintf(stderr, "%s: %s\n", program_name().c_str(), message);
  return exit_code;
}

}  // namespace
}  // namespace rondo::cli

int main(int argc, char** argv) {
  using namespace rondo::cli;
  prepare_process();
  try {
    dispatch({argv + std::min(argc, 1), argv + argc});
    flush_standard_output();
    return kSuccess;
  } catch (const Failure& failure) {
    return report(failure.exit_code(), failure.what());
  } catch (const std::bad_alloc&) {
    return report(kRunFailed, "out of memory");
  } catch (const std::exception& exception) {
    return report(kBadInput, exception.what());
  }
}
