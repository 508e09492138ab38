#include "device/chip_devices.h"

#include <numeric>
#include <optional>

#include "device/device_space.h"
#include "device/placed_recording.h"

namespace rondo {
namespace {

class ChipDevices final : public Devices,
                          private Placement,
                          private GraphPlacement,
                          private CopyTarget {
 public:
  ChipDevices(const Allocator& allocator, Scheduler& scheduler)
      : allocator_(allocator), scheduler_(scheduler), executor_(scheduler) {}
  ChipDevices(const ChipDevices&) = delete;
  ChipDevices& operator=(const ChipDevices&) = delete;
  ~ChipDevices() {
    for (BufferPool* pool : pools_) allocator_.destroy(pool);
    if (port_ != nullptr) platform::close_devices(port_);
  }

  Status start(const rondo_worker_options& options, Spaces& spaces, rondo_error* error) override {
    const uint32_t count = options.device_count;
    if (count > platform::kMaxDevices)
      return fail(error, RONDO_INVALID_ARGUMENT, "device_count %u is above a chip's maximum of %u",
                  count, platform::kMaxDevices);
    uint32_t ordinals[platform::kMaxDevices];
    std::iota(ordinals, ordinals + count, 0);
    RONDO_TRY(platform::open_devices(
        scheduler_.chip(), {options.devices != nullptr ? options.devices : ordinals, count},
        executor_.program(), &port_, error));
    bool has_memory =
        executor_.create(allocator_, *port_, count) && pools_.create(allocator_, count + 1) &&
        (pools_[0] = allocator_.create<BufferPool>(allocator_, allocator_, UINT64_MAX)) != nullptr;
    for (uint32_t device = 0; has_memory && device < count; ++device) {
      spaces_[device].open(*port_, device, allocator_);
      const uint64_t limit = options.device_cache_bytes != 0
                                 ? options.device_cache_bytes
                                 : platform::device_free_bytes(*port_, device) / 10 * 9;
      pools_[device + 1] =
          allocator_.create<BufferPool>(allocator_, spaces_[device].allocator(), limit);
      has_memory = pools_[device + 1] != nullptr && spaces.add(spaces_[device]);
    }
    if (!has_memory) return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u devices", count);
    placer_.emplace(allocator_, std::span(pools_.data(), pools_.size()), executor_, *port_,
                    scheduler_.chip_info().core_count);
    return RONDO_OK;
  }
  void destroy() override { allocator_.destroy(this); }

  Executor& executor() override { return executor_; }
  Placement& placement() override { return *this; }
  GraphPlacement& graph_placement() override { return *this; }
  Status check_address(const rondo_tensor& view, rondo_error* error) override {
    return is_empty(view) ? RONDO_OK : check_device_address(*port_, view, error);
  }
  Status follow(void* stream, rondo_error* error) override {
    return platform::follow_stream(*port_, stream, error);
  }
  void add_work(rondo_run_stats& stats) const override { executor_.add_work(stats); }
  void release_buffers(uint32_t space) override {
    pools_[space]->release_chunks();
    ++layout_;
  }

 private:
  void begin(Domain& domain, const KernelTable& table) override {
    domain_ = &domain;
    placer_->begin(*this, table, &scheduler_.chip());
  }
  const Submission* place(const Submission& submission, rondo_error* error) override {
    return placer_->place(submission, domain_->task_count() + 1, error);
  }
  void open_scope(bool manual) override { placer_->open_scope(manual); }
  void close_scope() override { placer_->close_scope(); }
  void note_block(const void* memory, uint64_t bytes) override {
    placer_->note_block(memory, bytes);
  }
  void forget_block(const void* memory, uint64_t bytes) override {
    placer_->forget_block(memory, bytes);
  }
  Status wait_for(const rondo_tensor& tensor, uint32_t access, rondo_error* error) override {
    rondo_tensor shadow;
    RONDO_TRY(placer_->bring_home(tensor, access, shadow, error));
    if (!is_empty(shadow)) domain_->wait_for_writers(shadow);
    domain_->wait_for(tensor, access);
    return RONDO_OK;
  }
  Status finish(rondo_error* error) override { return placer_->finish(error); }

  LogResult compile(const CompileRequest& request, Calls& calls, const KernelTable& table,
                    CompiledGraph& out, PlacedGraphPointer& placed) override {
    auto* recording =
        allocator_.create<PlacedRecording>(allocator_, !scheduler_.chip_info().is_modelled);
    if (recording == nullptr) return LogResult::kOutOfMemory;
    placed.reset(recording);
    const LogResult result = recording->place(request, calls, table, *placer_, layout_);
    return result == LogResult::kDone ? recording->compile(request, scheduler_, out) : result;
  }
  [[nodiscard]] bool is_current(const PlacedGraph& placed) const override {
    return static_cast<const PlacedRecording&>(placed).layout() == layout_;
  }

  void add_copy(const Submission& copy) override { domain_->add_copy(copy); }
  void wait_for_buffers() override {
    domain_->wait_for_all();
    ++layout_;
  }

  Allocator allocator_;
  Scheduler& scheduler_;
  platform::Devices* port_ = nullptr;
  DeviceExecutor executor_;
  DeviceSpace spaces_[platform::kMaxDevices];
  Array<BufferPool*> pools_;  // By space.
  std::optional<Placer> placer_;
  Domain* domain_ = nullptr;
  uint64_t layout_ = 0;  // Rises whenever buffers' addresses become void.
};

}  // namespace

Status create_devices(const Allocator& allocator, Scheduler& scheduler, Devices*& out,
                      rondo_error* error) {
  if (sizeof(void*) < 8)
    return fail(error, RONDO_UNSUPPORTED, "device_count is set, but devices need a 64-bit process");
  out = allocator.create<ChipDevices>(allocator, scheduler);
  return out != nullptr
             ? RONDO_OK
             : fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the worker's devices");
}

Status describe_device(uint32_t ordinal, rondo_device_info& out, rondo_error* error) {
  return platform::describe_device(ordinal, out, error);
}

}  // namespace rondo
