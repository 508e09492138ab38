// "chip" serves a ChildRequest. "host" passes one on to a "chip", which it holds by pointer.
#include "support/child_plugin.h"

#include <rondo/plugin.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "support/elements.h"

using namespace harness;

namespace {

int64_t orchestration_count = 0;

int64_t& first_of(const rondo_kernel_call* call, uint32_t tensor) {
  return *static_cast<int64_t*>(call->args.tensors[tensor].tensor->data);
}

int64_t number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? -1 : std::strtol(text, nullptr, 10);
}

// Whether a program that this thread started could be interrupted and terminated.
bool passes_on_signals() {
  sigset_t blocked;
  struct sigaction action {};
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  sigaction(SIGINT, nullptr, &action);
  return sigismember(&blocked, SIGINT) == 0 && sigismember(&blocked, SIGTERM) == 0 &&
         action.sa_handler != SIG_IGN;
}

void identify(const rondo_kernel_call* call, int64_t rank, int64_t member_count) {
  int64_t processors[16] = {};
  sched_getaffinity(0, sizeof processors, reinterpret_cast<cpu_set_t*>(processors));
  const ChildFacts facts{getpid(),
                         getppid(),
                         rank,
                         member_count,
                         call->run_scalar_count != 0 ? int64_t(call->run_scalars[0]) : -1,
                         number_in("OMP_NUM_THREADS"),
                         number_in("OPENBLAS_NUM_THREADS"),
                         processors[0],
                         orchestration_count,
                         RONDO_TEST_BUILD,
                         passes_on_signals() ? 1 : 0};
  std::memcpy(&first_of(call, 0), &facts, sizeof facts);
}

// As a stray pointer might. They are at the start of the shared memory.
void overwrite_mailboxes(int byte) {
  FILE* maps = std::fopen("/proc/self/maps", "r");
  char line[512];
  while (std::fgets(line, sizeof line, maps) != nullptr) {
    if (std::strstr(line, "rondo-host") != nullptr)
      std::memset(reinterpret_cast<void*>(std::strtoull(line, nullptr, 16)), byte, 1 << 18);
  }
  (void)std::fclose(maps);
}

int32_t serve(const rondo_kernel_call* call) {
  const rondo_args& args = call->args;
  const uint64_t* scalars = args.scalars;
  const auto rank = static_cast<int64_t>(scalars[args.scalar_count - 2]);
  const auto member_count = static_cast<int64_t>(scalars[args.scalar_count - 1]);
  switch (scalars[0]) {
    case kHashAndFill:
      first_of(call, args.tensor_count - 1) =
          static_cast<int64_t>(hash_and_fill(scalars[1], args.tensors, scalars[2]));
      break;
    case kIdentify:
      identify(call, rank, member_count);
      break;
    case kSetOwn:
      usleep(20'000);
      (&first_of(call, 0))[(int64_t(scalars[1]) + rank) * args.tensors[0].tensor->strides[0]] =
          int64_t(scalars[2]);
      break;
    case kSleep:
      __atomic_store_n(&first_of(call, 0), 1, __ATOMIC_SEQ_CST);
      usleep(scalars[1] * 1000);
      break;
    case kDivide:
      first_of(call, 0) = std::bit_cast<int64_t>(1.0 / double(scalars[1]));
      break;
    case kFailOrHang:
      if (rank != 0) {
        __atomic_store_n(&first_of(call, 0), 1, __ATOMIC_SEQ_CST);
        while (true) pause();
      }
      for (int looks = 0;
           looks < 1000 && __atomic_load_n(&first_of(call, 0), __ATOMIC_SEQ_CST) == 0; ++looks)
        usleep(1000);
      return scalars[1] == kExit ? std::raise(SIGKILL) : 42;
    case kAddToInput:
    case kAdd:
      for (int64_t i = 0; i < args.tensors[0].tensor->shape[0]; ++i)
        (&first_of(call, 0))[i * args.tensors[0].tensor->strides[0]] += int64_t(scalars[1]);
      break;
    case kWriteThenRead:
      if (args.tensor_count == 1) usleep(20'000);
      first_of(call, args.tensor_count - 1) =
          args.tensor_count == 1 ? int64_t(scalars[1]) : first_of(call, 0);
      break;
    case kFail: {
      char text[512] = {};
      std::memset(text, 'x', scalars[2] - 1);
      text[scalars[2] - 1] = '$';
      return rondo_kernel_fail(call, static_cast<int32_t>(scalars[1]), text);
    }
    case kRaise: {
      const rlimit no_core_file{};
      setrlimit(RLIMIT_CORE, &no_core_file);
      (void)std::signal(static_cast<int>(scalars[1]), SIG_DFL);
      return std::raise(static_cast<int>(scalars[1]));
    }
    case kExit:
      _exit(static_cast<int>(scalars[1]));
    case kAwaitCancel:
      if (args.tensor_count != 0) __atomic_store_n(&first_of(call, 0), 1, __ATOMIC_SEQ_CST);
      while (rondo_kernel_cancelled(call) == 0) usleep(500);
      break;
    case kHang:
      if (args.tensor_count != 0) __atomic_store_n(&first_of(call, 0), getpid(), __ATOMIC_SEQ_CST);
      while (true) pause();
    case kMeet:
      __atomic_add_fetch(&first_of(call, 0), 1, __ATOMIC_SEQ_CST);
      while (__atomic_load_n(&first_of(call, 0), __ATOMIC_SEQ_CST) < member_count &&
             rondo_kernel_cancelled(call) == 0) {
        usleep(100);
      }
      break;
    case kOverwriteMailboxes:
      overwrite_mailboxes(static_cast<int>(scalars[1]));
      break;
    default:
      break;
  }
  return 0;
}

// The first orchestration on the way down adds its rank and member count to the scalars.
int32_t submit(rondo_orch* orch, const rondo_args& given, const rondo_arg* tensors, uint32_t count,
               bool adds_membership) {
  uint64_t scalars[RONDO_MAX_SCALARS];
  std::memcpy(scalars, given.scalars, given.scalar_count * sizeof(uint64_t));
  scalars[given.scalar_count] = rondo_orch_rank(orch);
  scalars[given.scalar_count + 1] = rondo_orch_member_count(orch);
  rondo_task task{};
  task.struct_size = sizeof task;
  task.args = {tensors, scalars, count, given.scalar_count + (adds_membership ? 2 : 0)};
  return rondo_submit(orch, &task, nullptr);
}

int32_t orchestrate_chip(rondo_orch* orch, const rondo_args* args, void* is_below_host) {
  ++orchestration_count;
  const bool is_first = is_below_host == nullptr;
  if (args->scalars[0] == kAllocate) {
    const auto bytes = static_cast<int64_t>(args->scalars[1]);
    rondo_tensor block;
    rondo_alloc(orch, RONDO_U8, 1, &bytes, &block);
  } else if (args->scalars[0] == kAddToInput) {
    const rondo_arg written{args->tensors[0].tensor, RONDO_INOUT, 0};
    submit(orch, *args, &written, 1, is_first);
  } else if (args->scalars[0] == kWriteThenRead) {
    submit(orch, *args, args->tensors, 1, is_first);
    submit(orch, *args, args->tensors + 1, 2, is_first);
  } else {
    submit(orch, *args, args->tensors, args->tensor_count, is_first);
  }
  return 0;
}

int32_t orchestrate_host(rondo_orch* orch, const rondo_args* args, void* /*user_data*/) {
  submit(orch, *args, args->tensors, args->tensor_count, true);
  return 0;
}

constexpr rondo_callable_desc callable(const char* name, rondo_orchestration_fn orchestration,
                                       const rondo_kernel_desc& kernel, void* user_data = nullptr) {
  return {.struct_size = sizeof(rondo_callable_desc),
          .name = name,
          .orchestration = orchestration,
          .kernels = &kernel,
          .kernel_count = 1,
          .user_data = user_data};
}

const rondo_kernel_desc kServe{.struct_size = sizeof kServe, .name = "serve", .fn = serve};
const rondo_callable_desc kChip = callable("chip", orchestrate_chip, kServe);
const rondo_callable_desc kInner =
    callable("inner", orchestrate_chip, kServe, &orchestration_count);
const rondo_kernel_desc kPassOn{.struct_size = sizeof kPassOn, .name = "pass_on", .child = &kInner};
const rondo_callable_desc kHost = callable("host", orchestrate_host, kPassOn);

// t0 += s1 on the device s0. On sim, a stream kernel may compute directly.
int32_t add_on_stream(const rondo_kernel_call* call) {
  for (int64_t i = 0; i < call->args.tensors[0].tensor->shape[0]; ++i)
    (&first_of(call, 0))[i * call->args.tensors[0].tensor->strides[0]] +=
        int64_t(call->args.scalars[1]);
  return 0;
}

int32_t orchestrate_device(rondo_orch* orch, const rondo_args* args, void* /*user_data*/) {
  const auto device = static_cast<uint32_t>(args->scalars[0]);
  const rondo_task task{
      .struct_size = sizeof task, .args = *args, .targets = &device, .target_count = 1};
  return rondo_submit(orch, &task, nullptr);
}

const rondo_kernel_desc kAddOnStream{.struct_size = sizeof kAddOnStream,
                                     .stream_fn = add_on_stream};
const rondo_callable_desc kDeviceChip = callable("device_chip", orchestrate_device, kAddOnStream);
const rondo_kernel_desc kToDeviceChip{.struct_size = sizeof kToDeviceChip, .child = &kDeviceChip};
const rondo_callable_desc kDeviceHost = callable("device_host", orchestrate_host, kToDeviceChip);

// Its orchestration fails once it has been released.
bool is_released = false;
const rondo_callable_desc kReleasing{
    .struct_size = sizeof kReleasing,
    .name = "releasing",
    .orchestration = [](rondo_orch*, const rondo_args*, void*) { return is_released ? 1 : 0; },
    .kernels = &kPassOn,
    .kernel_count = 1,
    .release = [](void*) { is_released = true; }};

[[maybe_unused]] const bool kLoadsSlowly =
    std::getenv("RONDO_TEST_SLOW_LOAD") != nullptr && usleep(kSlowLoadMs * 1000) == 0;

[[maybe_unused]] const bool kNeverLoads =
    std::getenv("RONDO_TEST_ENDLESS_LOAD") != nullptr && pause() != 0;

}  // namespace

RONDO_PLUGIN_CALLABLES(&kChip, &kHost, &kReleasing, &kDeviceChip, &kDeviceHost);
