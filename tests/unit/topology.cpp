// Cubes and quotas, on made-up machines.
#include "onboard/topology.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "support/catch.h"

using namespace rondo::platform;

namespace {

class Machine {
 public:
  Machine() { REQUIRE(mkdtemp(root_.data()) != nullptr); }
  Machine(const Machine&) = delete;
  ~Machine() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  const char* root() const { return root_.c_str(); }

  void write(const std::string& path, const std::string& text) const {
    const std::filesystem::path file = root_ + path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text << '\n';
  }

 private:
  std::string root_ = (std::filesystem::temp_directory_path() / "rondo-machine-XXXXXX").string();
};

}  // namespace

TEST_CASE("a processor belongs with those that share its deepest cache") {
  const Machine machine;
  const std::string cpu = "/sys/devices/system/cpu/cpu73";
  machine.write(cpu + "/cache/index0/level", "1");
  machine.write(cpu + "/cache/index0/shared_cpu_list", "9,73");
  machine.write(cpu + "/cache/index1/level", "3");
  machine.write(cpu + "/cache/index1/shared_cpu_list", "8-15,72-79");
  machine.write(cpu + "/cache/index2/level", "2");
  machine.write(cpu + "/cache/index2/shared_cpu_list", "9,73");
  machine.write(cpu + "/topology/thread_siblings_list", "9,73");
  CHECK(describe_processor(machine.root(), 73).cache == 8);
  CHECK(describe_processor(machine.root(), 73).is_secondary);
}

TEST_CASE("a machine that describes nothing is one cube without a quota") {
  const Machine machine;
  CHECK(describe_processor(machine.root(), 5).cache == 0);
  CHECK(!describe_processor(machine.root(), 5).is_secondary);
  CHECK(cgroup_processor_limit(machine.root()) == UINT32_MAX);
}

TEST_CASE("the tightest quota on the way to the root cgroup counts, rounded up") {
  const Machine machine;
  machine.write("/proc/self/cgroup", "0::/jobs/one");
  machine.write("/sys/fs/cgroup/jobs/one/cpu.max", "max 100000");
  CHECK(cgroup_processor_limit(machine.root()) == UINT32_MAX);
  machine.write("/sys/fs/cgroup/cpu.max", "800000 100000");
  machine.write("/sys/fs/cgroup/jobs/cpu.max", "250000 100000");
  CHECK(cgroup_processor_limit(machine.root()) == 3);
}

TEST_CASE("a version 1 quota is read from the cpu controller alone") {
  const Machine machine;
  machine.write("/proc/self/cgroup", "5:cpuset:/other\n3:cpuacct,cpu:/job\n0::/");
  for (const auto& [group, quota] :
       {std::pair{"", "-1"}, {"/job", "400000"}, {"/other", "50000"}}) {
    machine.write(std::string("/sys/fs/cgroup/cpu") + group + "/cpu.cfs_quota_us", quota);
    machine.write(std::string("/sys/fs/cgroup/cpu") + group + "/cpu.cfs_period_us", "100000");
  }
  CHECK(cgroup_processor_limit(machine.root()) == 4);
}

TEST_CASE("a quota is found at the end of a long list, under a long path") {
  const Machine machine;
  std::string group;
  for (int depth = 0; depth < 12; ++depth) group += "/" + std::string(200, 'g');
  std::string list;
  for (int id = 13; id > 1; --id) list += std::to_string(id) + ":other:" + group + "\n";
  machine.write("/proc/self/cgroup", list + "1:cpu:" + group);
  machine.write("/sys/fs/cgroup/cpu" + group + "/cpu.cfs_quota_us", "300000");
  machine.write("/sys/fs/cgroup/cpu" + group + "/cpu.cfs_period_us", "100000");
  CHECK(cgroup_processor_limit(machine.root()) == 3);
}
