#include "devices/rig.h"

#include <stdexcept>

#include "support/random.h"

namespace devices {
namespace {

mix_work work_of_call(Call call) {
  Uses uses;
  for (uint32_t at = 0; at < call->args.tensor_count; ++at)
    uses.push_back({tensor(call, static_cast<int>(at)), call->args.tensors[at].access});
  return work_of(uses,
                 call->args.scalars[0] + (call->run_scalar_count != 0 ? call->run_scalars[0] : 0));
}

// A view in the wrong space fails the task.
int32_t on_core(Call call) {
  for (uint32_t at = 0; at < call->args.tensor_count; ++at) {
    if (tensor(call, static_cast<int>(at)).space != 0 &&
        tensor(call, static_cast<int>(at)).shape[0] != 0)
      return 1;
  }
  const mix_work work = work_of_call(call);
  mix_run(&work);
  return 0;
}

int32_t on_device(Call call) { return backend::enqueue(call, work_of_call(call)); }

void require(rondo_status status, const rondo_error& error) {
  if (status != RONDO_OK) throw std::runtime_error(error.message);
}

}  // namespace

mix_work work_of(const Uses& uses, uint64_t salt) {
  mix_work work{};
  work.salt = salt;
  for (const Use& use : uses) {
    mix_view& view = work.views[work.view_count++];
    view.data = static_cast<unsigned char*>(use.view.data);
    std::copy_n(use.view.shape, RONDO_MAX_DIMS, view.shape);
    std::copy_n(use.view.strides, RONDO_MAX_DIMS, view.strides);
    view.element_bytes = static_cast<int>(rondo_dtype_size(use.view.dtype));
    view.ndim = static_cast<int>(use.view.ndim);
    view.access =
        use.access == RONDO_NO_DEP ? RONDO_INOUT : static_cast<int>(use.access & RONDO_INOUT);
    if (use.access == RONDO_COMMUTE) view.access = MIX_ADDS;
  }
  return work;
}

rondo_task_id submit(rondo_orch* orch, Where where, const Uses& uses, uint64_t salt,
                     const TaskOptions& options) {
  const Arguments arguments(uses, {salt});
  auto task = sized<rondo_task>();
  task.kernel = where;
  task.args = *arguments.get();
  task.after = options.after.data();
  task.after_count = static_cast<uint32_t>(options.after.size());
  task.targets = options.targets.data();
  task.target_count = static_cast<uint32_t>(options.targets.size());
  task.block_count = options.blocks;
  task.flags = options.flags;
  task.priority = options.priority;
  rondo_task_id id = 0;
  rondo_submit(orch, &task, &id);
  return id;
}

Rig::Rig(const Setup& setup) {
  auto options = sized<rondo_worker_options>();
  options.core_count = setup.cores;
  options.device_count = setup.device_count;
  options.device_cache_bytes = setup.cache_bytes;
  options.allocator = setup.allocator;
  std::string text;
  backend::configure(options, setup.seed, text);
  if (setup.platform_options != nullptr) options.platform_options = setup.platform_options;
  rondo_error error;
  require(rondo_worker_create(&options, &worker_, &error), error);

  constexpr uint32_t kSize = sizeof(rondo_kernel_desc);
  const rondo_kernel_desc kernels[] = {
      {.struct_size = kSize, .name = "core", .fn = on_core},
      {.struct_size = kSize, .name = "device", .stream_fn = on_device},
      {.struct_size = kSize, .name = "either", .fn = on_core, .stream_fn = on_device},
      {.struct_size = kSize, .name = "failing", .stream_fn = [](Call call) {
         return rondo_kernel_fail(call, 7, "no luck");
       }}};
  auto desc = sized<rondo_callable_desc>();
  desc.flags = setup.callable_flags;
  desc.kernels = kernels;
  desc.kernel_count = std::size(kernels);
  desc.user_data = this;
  desc.orchestration = [](rondo_orch* orch, const rondo_args* args, void* self) {
    (*static_cast<Rig*>(self)->script_)(orch, *args);
    return 0;
  };
  if (rondo_bind_callable(worker_, &desc, &callable_, &error) != RONDO_OK) {
    rondo_worker_destroy(worker_);
    throw std::runtime_error(error.message);
  }
}

// In this order, so that recordings outlive their devices.
Rig::~Rig() {
  rondo_worker_destroy(worker_);
  rondo_unbind_callable(callable_);
}

Outcome Rig::run(const Script& script, const Uses& arguments, const rondo_call_config& config) {
  script_ = &script;
  Outcome outcome;
  outcome.status = rondo_run_prepared(callable_, Arguments(arguments).get(), &config,
                                      &outcome.stats, &outcome.error);
  return outcome;
}

rondo_tensor Rig::upload(const std::vector<unsigned char>& bytes, uint32_t space) {
  auto copy = bytes;
  const rondo_tensor from = whole(copy);
  rondo_tensor to;
  rondo_error error;
  require(rondo_malloc(worker_, space, RONDO_U8, 1, from.shape, &to, &error), error);
  require(rondo_copy(worker_, &to, &from, &error), error);
  return to;
}

std::vector<unsigned char> Rig::download(const rondo_tensor& bytes) {
  std::vector<unsigned char> copy(static_cast<size_t>(bytes.shape[0]));
  const rondo_tensor to = whole(copy);
  rondo_error error;
  require(rondo_copy(worker_, &to, &bytes, &error), error);
  return copy;
}

std::vector<unsigned char> pattern(size_t count, uint64_t seed) {
  Random random(seed);
  std::vector<unsigned char> bytes(count);
  for (unsigned char& byte : bytes) byte = static_cast<unsigned char>(random.next());
  return bytes;
}

rondo_tensor tile(const rondo_tensor& all, int64_t pitch, int64_t row, int64_t column, int64_t rows,
                  int64_t columns) {
  rondo_tensor view = all;
  view.data = static_cast<unsigned char*>(all.data) + row * pitch + column;
  view.ndim = 2;
  view.shape[0] = rows;
  view.shape[1] = columns;
  view.strides[0] = pitch;
  view.strides[1] = 1;
  return view;
}

}  // namespace devices
