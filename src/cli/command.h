// A subcommand. To add one, define its Command in a file of this folder and name it in
// commands.def.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace rondo::cli {

struct Option {
  const char* name;   // Without its dashes.
  const char* value;  // What the help calls its value, or null for a switch.
  const char* help;
};

struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::string> options;

  // The option's value, "" for a switch, or null if it was not given.
  [[nodiscard]] const char* find(const std::string& name) const;

  // A whole number from 1 to `highest`, or `absent`.
  [[nodiscard]] uint32_t count(const std::string& name, uint32_t absent, uint32_t highest) const;
};

struct Command {
  const char* name;
  const char* operands;  // For the help, such as "[FILE]".
  size_t operand_count_min;
  size_t operand_count_max;
  const char* summary;
  std::span<const Option> options;
  void (*run)(const Arguments& arguments);  // Throws a Failure.
};

#define RONDO_COMMAND(command) extern const Command command;
#include "cli/commands.def"
#undef RONDO_COMMAND

// "rondo", or such as "rondo-sim": the same objects are linked once a platform.
std::string program_name();

// Prints a line to standard error, under the program's name.
void warn(const std::string& message);

// Runs the command on the words after its name, or prints its help.
void invoke(const Command& command, std::span<char* const> words);

}  // namespace rondo::cli
