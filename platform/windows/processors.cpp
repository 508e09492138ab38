// Affinity and topology. Windows has groups of up to 64 processors, and a thread belongs to one.
// A processor's id here is 64 times its group, plus its number in the group.
#include <algorithm>
#include <bit>

#include "onboard/affinity.h"
#include "onboard/topology.h"
#include "windows/system.h"

namespace rondo::platform {
namespace {

bool holds(const GROUP_AFFINITY& set, uint32_t id) {
  return set.Group == id / 64 && (uint64_t{set.Mask} >> id % 64 & 1) != 0;
}

uint32_t lowest_of(const GROUP_AFFINITY& set) {
  return set.Group * 64U + static_cast<uint32_t>(std::countr_zero(set.Mask));
}

// `records` are the system's, of every kind.
Processor describe(std::span<const std::byte> records, uint32_t id) {
  Processor processor{id, 0, false};
  int deepest = 0;
  while (!records.empty()) {
    const auto& record =
        *reinterpret_cast<const SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX*>(records.data());
    records = records.subspan(record.Size);
    if (record.Relationship == RelationProcessorCore && holds(record.Processor.GroupMask[0], id))
      processor.is_secondary = lowest_of(record.Processor.GroupMask[0]) != id;
    if (record.Relationship == RelationCache && holds(record.Cache.GroupMask, id) &&
        record.Cache.Level > deepest) {
      deepest = record.Cache.Level;
      processor.cache = lowest_of(record.Cache.GroupMask);
    }
  }
  return processor;
}

}  // namespace

ProcessorMask allowed_processors() {
  ProcessorMask mask{};
  GROUP_AFFINITY own{};
  if (GetThreadGroupAffinity(GetCurrentThread(), &own) != 0 && own.Group < mask.size())
    mask[own.Group] = own.Mask;
  return mask;
}

// Of a mask that spans groups, it takes the first.
ProcessorMask move_thread(const ProcessorMask& mask) {
  const ProcessorMask before = allowed_processors();
  const auto* word = std::ranges::find_if(mask, [](uint64_t bits) { return bits != 0; });
  if (mask == before || word == mask.end()) return before;
  GROUP_AFFINITY wanted{};
  wanted.Group = static_cast<WORD>(word - mask.begin());
  wanted.Mask = static_cast<KAFFINITY>(*word);
  SetThreadGroupAffinity(GetCurrentThread(), &wanted, nullptr);
  return before;
}

Status mask_of_given(std::span<const uint32_t> processors, ProcessorMask& out, rondo_error* error) {
  out = {};
  for (size_t core = 0; core < processors.size(); ++core) {
    const uint32_t id = processors[core];
    add_processor(out, id);
    if (has_processor(move_thread(move_thread(only_processor(id))), id)) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "processors[%zu] = %u is not a processor that this process can use", core, id);
  }
  return RONDO_OK;
}

// Windows has jobs in place of control groups. A job's hard cap is in ten-thousandths of the whole
// machine.
uint32_t cgroup_processor_limit(const char* /*root*/) {
  constexpr uint64_t kWhole = 10'000;
  constexpr DWORD kCapped =
      JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
  JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate{};
  if (QueryInformationJobObject(nullptr, JobObjectCpuRateControlInformation, &rate, sizeof rate,
                                nullptr) == 0 ||
      rate.ControlFlags != kCapped || rate.CpuRate == 0) {
    return UINT32_MAX;
  }
  const uint64_t share = uint64_t{rate.CpuRate} * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  return static_cast<uint32_t>((share + kWhole - 1) / kWhole);
}

bool list_processors(const ProcessorMask& allowed, Vector<Processor>& out) {
  DWORD bytes = 0;
  GetLogicalProcessorInformationEx(RelationAll, nullptr, &bytes);
  Array<std::byte> records;
  if (!records.reserve(system_allocator(), bytes)) return false;
  auto* first = reinterpret_cast<SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX*>(records.data());
  if (GetLogicalProcessorInformationEx(RelationAll, first, &bytes) == 0) bytes = 0;
  for (uint32_t id = 0; id < kMaxCores; ++id) {
    if (has_processor(allowed, id) && !out.push(describe({records.data(), bytes}, id)))
      return false;
  }
  return !out.empty() || out.push({0, 0, false});
}

}  // namespace rondo::platform
