#include "cli/command.h"

#include <charconv>
#include <cstdio>

#include "base/json.h"
#include "cli/failure.h"

namespace rondo::cli {
namespace {

std::string usage(const Command& command) {
  return "usage: " + program_name() + " " + command.name + " " + command.operands +
         (command.options.empty() ? "" : " [OPTION]...");
}

void print_help(const Command& command) {
  std::printf("%s\n\n%s.\n%s", usage(command).c_str(), command.summary,
              command.options.empty() ? "" : "\n");
  for (const Option& option : command.options) {
    const std::string left =
        std::string(option.name) + " " + (option.value == nullptr ? "" : option.value);
    std::printf("  --%-22s %s\n", left.c_str(), option.help);
  }
}

const Option& find_option(const Command& command, const std::string& word) {
  std::vector<const char*> names;
  for (const Option& option : command.options) {
    if (word == std::string("--") + option.name) return option;
    names.push_back(option.name);
  }
  const char* near = json::nearest(word.substr(word.starts_with("--") ? 2 : 1), names);
  refuse("unknown option " + word +
         (near == nullptr ? "" : std::string("; did you mean --") + near + "?") + "\n" +
         usage(command));
}

}  // namespace

std::string program_name() {
  const std::string platform = rondo_platform_name();
  return platform == "onboard" ? "rondo" : "rondo-" + platform;
}

void warn(const std::string& message) {
  (void)std::fprintf(stderr, "%s: %s\n", program_name().c_str(), message.c_str());
}

const char* Arguments::find(const std::string& name) const {
  const auto found = options.find(name);
  return found == options.end() ? nullptr : found->second.c_str();
}

uint32_t Arguments::count(const std::string& name, uint32_t absent, uint32_t highest) const {
  const char* text = find(name);
  if (text == nullptr) return absent;
  const char* end = text + std::strlen(text);
  uint32_t number = 0;
  if (std::from_chars(text, end, number).ptr != end || number == 0 || number > highest) {
    refuse("--" + name + " takes a whole number from 1 to " + std::to_string(highest) + ", not \"" +
           text + "\"");
  }
  return number;
}

void invoke(const Command& command, std::span<char* const> words) {
  Arguments arguments;
  bool options_ended = false;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string word = words[at];
    if (options_ended || word == "-" || !word.starts_with('-')) {
      arguments.operands.push_back(word);
    } else if (word == "--") {
      options_ended = true;
    } else if (word == "--help" || word == "-h") {
      print_help(command);
      return;
    } else {
      const size_t equals = word.find('=');
      const Option& option = find_option(command, word.substr(0, equals));
      std::string& value = arguments.options[option.name];
      if (equals != std::string::npos) {
        if (option.value == nullptr) refuse(word.substr(0, equals) + " takes no value");
        value = word.substr(equals + 1);
      } else if (option.value != nullptr) {
        if (++at == words.size()) refuse(word + " needs a value: " + option.value);
        value = words[at];
      }
    }
  }
  if (arguments.operands.size() < command.operand_count_min) {
    refuse(std::string("missing ") + command.operands + "\n" + usage(command));
  }
  if (arguments.operands.size() > command.operand_count_max) {
    refuse("unexpected \"" + arguments.operands[command.operand_count_max] + "\"\n" +
           usage(command));
  }
  command.run(arguments);
}

}  // namespace rondo::cli
