#include "cli/seed_sweep.h"

#include <cinttypes>
#include <cstdio>

#include "cli/json_document.h"
#include "cli/round_table.h"
#include "cli/scene_runner.h"

namespace rondo::cli {
namespace {

// The user's platform options, with a place for the seed.
class SeededOptions {
 public:
  // `text` has been accepted by the simulator, so its members are plain keys and no strings.
  explicit SeededOptions(const char* text) {
    if (text == nullptr || std::string_view(text).find('{') == std::string_view::npos) return;
    const JsonDocument document(text, "platform_options");
    for (const json::Value& member : document.root().items()) {
      if (std::string_view(member.key) == "seed") {
        first_seed_ = read<uint64_t>(member);
      } else {
        others_ += std::string(", \"") + member.key + "\": " + std::string(member.text);
      }
    }
  }

  [[nodiscard]] uint64_t first_seed() const { return first_seed_; }
  [[nodiscard]] std::string with(uint64_t seed) const {
    return "{\"seed\": " + std::to_string(seed) + others_ + "}";
  }

 private:
  uint64_t first_seed_ = 1;
  std::string others_;
};

}  // namespace

void sweep_seeds(uint32_t seed_count, const Scene& scene, rondo_worker_options options,
                 SceneData& data) {
  const SeededOptions seeded(options.platform_options);
  const uint64_t first = seeded.first_seed();
  std::vector<DenseArray> first_results;
  uint64_t shortest_ns = UINT64_MAX;
  uint64_t longest_ns = 0;
  for (uint64_t seed = first; seed - first < seed_count; ++seed) {
    const std::string text = seeded.with(seed);
    options.platform_options = text.c_str();
    data.reset();
    const uint64_t makespan_ns = SceneRunner(scene, options).run(data.args()).device_wall_ns;
    shortest_ns = std::min(shortest_ns, makespan_ns);
    longest_ns = std::max(longest_ns, makespan_ns);
    if (seed == first) first_results = data.copy_results();
    std::string mismatches = data.mismatches();
    if (mismatches.empty())
      mismatches = data.differences(first_results, "seed " + std::to_string(first));
    if (!mismatches.empty())
      throw Failure(kMismatch, "seed " + std::to_string(seed) + ": " + mismatches);
  }
  std::printf("%s: seeds %" PRIu64 " to %" PRIu64 " agree, device %.3f to %.3f ms\n",
              scene.callable.c_str(), first, first + seed_count - 1, milliseconds(shortest_ns),
              milliseconds(longest_ns));
}

}  // namespace rondo::cli
