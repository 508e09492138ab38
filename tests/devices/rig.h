// A chip with devices, and a callable whose tasks mix their views on cores, on devices or on
// either.
#pragma once

#include "devices/backend.h"
#include "support/catch.h"
#include "support/chip.h"

namespace devices {

using namespace harness;

// The callable's kernels. The last fails with code 7 on a device.
enum Where : uint32_t { kCore, kDevice, kEither, kFailing };

struct Setup {
  uint32_t device_count = 1;
  uint64_t cache_bytes = 0;
  uint64_t seed = 0;
  uint32_t cores = 3;
  uint32_t callable_flags = 0;
  const rondo_allocator* allocator = nullptr;
  const char* platform_options = nullptr;  // In place of the backend's.
};

// What a task with these views does, for the serial result. Run scalar 0, if any, joins the salt.
mix_work work_of(const Uses& uses, uint64_t salt);
inline void mix_serially(const Uses& uses, uint64_t salt) {
  const mix_work work = work_of(uses, salt);
  mix_run(&work);
}

rondo_task_id submit(rondo_orch* orch, Where where, const Uses& uses, uint64_t salt,
                     const TaskOptions& options = {});

class Rig {
 public:
  using Script = std::function<void(rondo_orch*, const rondo_args&)>;

  explicit Rig(const Setup& setup = {});
  Rig(const Rig&) = delete;
  ~Rig();

  operator rondo_worker*() const { return worker_; }

  // A static callable must be given the same script each time.
  Outcome run(const Script& script, const Uses& arguments = {},
              const rondo_call_config& config = rings());

  // A device's own bytes, and a copy of them here.
  rondo_tensor upload(const std::vector<unsigned char>& bytes, uint32_t space);
  std::vector<unsigned char> download(const rondo_tensor& bytes);

 private:
  rondo_worker* worker_ = nullptr;
  rondo_callable* callable_ = nullptr;
  const Script* script_ = nullptr;
};

// Distinct bytes to begin with.
std::vector<unsigned char> pattern(size_t count, uint64_t seed = 0);
inline rondo_tensor whole(std::vector<unsigned char>& bytes) {
  return strided(bytes.data(), RONDO_U8, {static_cast<int64_t>(bytes.size())}, {1});
}
// A box of the matrix of bytes that `all` holds, `pitch` to a row.
rondo_tensor tile(const rondo_tensor& all, int64_t pitch, int64_t row, int64_t column, int64_t rows,
                  int64_t columns);

}  // namespace devices
