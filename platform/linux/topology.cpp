#include "onboard/topology.h"

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "onboard/affinity.h"

namespace rondo::platform {
namespace {

constexpr size_t kPathBytes = PATH_MAX + 256;

// The start of a small text file; empty if it cannot be read. No stdio, which would allocate.
class SystemFile {
 public:
  [[gnu::format(printf, 2, 3)]] explicit SystemFile(const char* path_format,
                                                    ...) {  // NOLINT(cert-dcl50-cpp)
    char path[kPathBytes];
    va_list arguments;
    va_start(arguments, path_format);
    (void)std::vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    if (read(file, text_, sizeof text_ - 1) < 0) text_[0] = '\0';
    close(file);
  }

  // The number in the given space-separated field, or -1.
  int64_t number(int field = 0) {
    const char* at = text_;
    for (; field > 0 && at != nullptr; --field) at = std::strchr(at + 1, ' ');
    if (at == nullptr) return -1;
    char* end = nullptr;
    const int64_t value = std::strtoll(at, &end, 10);
    return end == at ? -1 : value;
  }

 private:
  char text_[128] = {};
};

uint32_t limit_of(int64_t quota, int64_t period) {
  if (quota <= 0 || period <= 0) return UINT32_MAX;
  return static_cast<uint32_t>(std::min<int64_t>((quota - 1) / period + 1, UINT32_MAX));
}

// The tightest quota of a group and its ancestors. `group` is consumed.
uint32_t limit_along(const char* root, char* group, bool unified) {
  uint32_t limit = UINT32_MAX;
  while (true) {
    if (unified) {
      SystemFile both("%s/sys/fs/cgroup%s/cpu.max", root, group);
      limit = std::min(limit, limit_of(both.number(0), both.number(1)));
    } else {
      SystemFile quota("%s/sys/fs/cgroup/cpu%s/cpu.cfs_quota_us", root, group);
      SystemFile period("%s/sys/fs/cgroup/cpu%s/cpu.cfs_period_us", root, group);
      limit = std::min(limit, limit_of(quota.number(), period.number()));
    }
    char* slash = std::strrchr(group, '/');
    if (slash == nullptr) return limit;
    *slash = '\0';
  }
}

bool names_cpu_controller(char* controllers) {
  char* rest = nullptr;
  for (char* one = strtok_r(controllers, ",", &rest); one != nullptr;
       one = strtok_r(nullptr, ",", &rest)) {
    if (std::strcmp(one, "cpu") == 0) return true;
  }
  return false;
}

// A line is id:controllers:path, and the unified hierarchy lists no controllers.
uint32_t limit_in_hierarchy(const char* root, char* line) {
  char* controllers = std::strchr(line, ':');
  char* group = controllers == nullptr ? nullptr : std::strchr(++controllers, ':');
  if (group == nullptr) return UINT32_MAX;
  *group++ = '\0';
  const bool unified = *controllers == '\0';
  return unified || names_cpu_controller(controllers) ? limit_along(root, group, unified)
                                                      : UINT32_MAX;
}

}  // namespace

Processor describe_processor(const char* root, uint32_t id) {
  Processor processor{id, 0, false};
  int64_t deepest = 0;
  for (int index = 0;; ++index) {
    const int64_t level =
        SystemFile("%s/sys/devices/system/cpu/cpu%u/cache/index%d/level", root, id, index).number();
    if (level < 0) break;
    const int64_t first =
        SystemFile("%s/sys/devices/system/cpu/cpu%u/cache/index%d/shared_cpu_list", root, id, index)
            .number();
    if (level <= deepest || first < 0) continue;
    deepest = level;
    processor.cache = static_cast<uint32_t>(first);
  }
  const int64_t sibling =
      SystemFile("%s/sys/devices/system/cpu/cpu%u/topology/thread_siblings_list", root, id)
          .number();
  processor.is_secondary = sibling >= 0 && sibling != id;
  return processor;
}

uint32_t cgroup_processor_limit(const char* root) {
  char line[kPathBytes];
  (void)std::snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
  const int file = open(line, O_RDONLY | O_CLOEXEC);
  if (file < 0) return UINT32_MAX;
  uint32_t limit = UINT32_MAX;
  // The list has no bound, so it is read a line at a time.
  ssize_t count = 0;
  for (off_t offset = 0; (count = pread(file, line, sizeof line - 1, offset)) > 0;) {
    line[count] = '\0';
    const size_t length = std::strcspn(line, "\n");
    line[length] = '\0';
    offset += static_cast<off_t>(length + 1);
    limit = std::min(limit, limit_in_hierarchy(root, line));
  }
  close(file);
  return limit;
}

bool list_processors(const ProcessorMask& allowed, Vector<Processor>& out) {
  for (uint32_t id = 0; id < kMaxCores; ++id) {
    if (has_processor(allowed, id) && !out.push(describe_processor("", id))) return false;
  }
  return !out.empty() || out.push({0, 0, false});
}

}  // namespace rondo::platform
