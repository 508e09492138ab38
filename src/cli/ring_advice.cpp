#include "cli/ring_advice.h"

#include <algorithm>
#include <bit>

namespace rondo::cli {
namespace {

std::string joined(const std::array<uint64_t, RONDO_RING_COUNT>& sizes, const char* separator) {
  std::string text;
  for (const uint64_t size : sizes)
    text.append(text.empty() ? "" : separator).append(std::to_string(size));
  return text;
}

}  // namespace

void Advice::add(const RunSummary& run) {
  RingSizes needed = run.needed;
  // The calls after the refused one are unknown, so they get as much room again.
  if (run.exhaustion) {
    uint64_t& heap = needed[kHeap][run.exhaustion->ring];
    heap = std::max(heap, 2 * std::bit_ceil(run.exhaustion->bytes));
    exhausted_[run.exhaustion->ring] = true;
  }
  for (size_t setting = 0; setting < kSettingCount; ++setting) {
    for (size_t ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      sizes_[setting][ring] = std::max(sizes_[setting][ring], needed[setting][ring]);
      any_grows_ = any_grows_ || needed[setting][ring] > run.capacity[setting][ring];
    }
  }
  ++run_count_;
  any_incomplete_ = any_incomplete_ || !run.incomplete.empty();
  any_blocked_ = any_blocked_ || run.blocked_on_rings_ns() != 0;
  any_failed_ = any_failed_ || !run.failure.empty();
}

std::string Advice::basis() const {
  if (any_incomplete_) return "The sizes that could be worked out from what was recorded.";
  if (any_failed_) return "Sizes that have room for every call that was recorded.";
  std::string text = "The smallest sizes in which ";
  text += run_count_ == 1 ? "this run cannot"
                          : "none of this callable's " + std::to_string(run_count_) + " runs can";
  text += " block, however slow the kernels are.";
  if (!any_blocked_) text += " The present sizes did not block either.";
  return text;
}

std::vector<std::string> Advice::warnings() const {
  std::vector<std::string> texts;
  for (size_t ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    if (!exhausted_[ring]) continue;
    texts.push_back(setting_name(kHeap, ring) +
                    " ran out. Its size here is at least twice what the refused call needed.");
  }
  if (any_incomplete_) {
    texts.emplace_back("The diagnostics of a run are incomplete, so these sizes may still block.");
  }
  if (any_failed_) {
    texts.emplace_back(
        "A run failed, and the sizes cover only the calls that it made. Record it again with "
        "them, in a new folder, and make another report.");
  }
  texts.emplace_back(
      "The sizes fit the recorded input only. A larger one may block, or run out of heap, so "
      "record your largest input.");
  if (any_grows_ && !any_failed_) {
    texts.emplace_back(
        "Larger rings take more memory. If little is lost to full rings, keep the present sizes.");
  }
  texts.emplace_back(
      "The shell variables also reach the program's other callables and its children, and a size "
      "in a config overrides them. Where that matters, use the config.");
  return texts;
}

std::string Advice::as_json() const {
  std::string text = "{\"runtime_env\": {";
  for (size_t setting = 0; setting < kSettingCount; ++setting) {
    text.append(setting == 0 ? "\n  \"" : ",\n  \"").append(setting_name(setting));
    text.append("\": [").append(joined(sizes_[setting], ", ")).append("]");
  }
  return text + "\n}}\n";
}

std::string Advice::as_variables() const {
  constexpr const char* kVariables[] = {"PTO2_RING_TASK_WINDOW", "PTO2_RING_HEAP",
                                        "PTO2_RING_DEP_POOL"};
  std::string text;
  for (size_t setting = 0; setting < kSettingCount; ++setting) {
    text.append("export ").append(kVariables[setting]).append("=");
    text.append(joined(sizes_[setting], ",")).append("\n");
  }
  return text;
}

std::string Advice::as_c() const {
  std::string text = ".runtime_env = {\n";
  for (size_t setting = 0; setting < kSettingCount; ++setting) {
    text.append("  .").append(setting_name(setting)).append(" = {");
    text.append(joined(sizes_[setting], ", ")).append("},\n");
  }
  return text + "},\n";
}

}  // namespace rondo::cli
