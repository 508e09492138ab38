// Starting, replacing and ending a host's children.
#include <cinttypes>
#include <cstdio>

#include "hierarchical/host_transport.h"

namespace rondo {
namespace {

constexpr uint64_t kNanosPerSecond = 1'000'000'000;
constexpr uint64_t kStartPatienceNs = 60 * kNanosPerSecond;
constexpr uint64_t kStopPatienceNs = 5 * kNanosPerSecond;

}  // namespace

HostTransport::~HostTransport() {
  for (Link* link : links_) {
    if (link != nullptr) platform::abandon_child(link->process);
    allocator_.destroy(link);
  }
  platform::close_watch(watch_);
}

Status HostTransport::start(const rondo_worker_options& options, const platform::ChipInfo& own_chip,
                            rondo_error* error) {
  const char* text = options.platform_options;
  if (text != nullptr && std::strlen(text) >= kMaxOptionsBytes) {
    return fail(error, RONDO_INVALID_ARGUMENT, "platform_options is not shorter than %zu bytes",
                kMaxOptionsBytes);
  }
  forks_ = (options.flags & RONDO_WORKER_FORK) != 0;
  if (!forks_) {
    char name[64];
    (void)std::snprintf(name, sizeof name, "rondo/rondo-child-%s", platform::name());
    RONDO_TRY(platform::find_neighbour(name, program_, error));
  }
  RONDO_TRY(shared_.create(error));
  RONDO_TRY(platform::open_watch(watch_, error));

  const uint32_t count = options.child_count != 0 ? options.child_count : own_chip.cube_count;
  RONDO_TRY(deal_out_devices(options, count, error));
  if (!links_.create(allocator_, count) || !stages_.create(count) ||
      !copy_text(allocator_, text, platform_options_)) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u children", count);
  }
  for (Link*& link : links_) {
    link = allocator_.create<Link>();
    if (link == nullptr || (link->mailbox = shared_.allocator().create<Mailbox>()) == nullptr)
      return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u mailboxes", count);
  }

  processors_ = platform::allowed_processors();
  for (const uint64_t word : processors_)
    processor_count_ += static_cast<uint32_t>(std::popcount(word));
  is_crowded_ = count >= processor_count_;
  chip_options_ = options;
  chip_options_.device_count /= count;
  chip_options_.flags &= ~uint32_t{RONDO_WORKER_FORK};
  chip_options_.platform_options = text != nullptr ? platform_options_.data() : nullptr;
  // The own chip has all that the process may use, which a cgroup's quota can make fewer.
  const char* chosen = platform::environment("RONDO_CORES");  // Which children inherit.
  if (options.core_count == 0 && !own_chip.is_modelled && (chosen == nullptr || chosen[0] == '\0'))
    chip_options_.core_count = std::max({own_chip.core_count / count, options.cube_count, 1U});
  return forks_ ? RONDO_OK : revive({}, error);
}

// Only numbers are handed on. This process never loads the driver, which a fork would not survive.
Status HostTransport::deal_out_devices(const rondo_worker_options& options, uint32_t child_count,
                                       rondo_error* error) {
  if (options.device_count % child_count != 0 ||
      options.device_count / child_count > platform::kMaxDevices) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "device_count %u cannot be dealt out evenly to the host's %u children, at most %u "
                "to each; set child_count to one of its divisors",
                options.device_count, child_count, platform::kMaxDevices);
  }
  if (!devices_.reserve(allocator_, options.device_count))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the list of devices");
  for (uint32_t index = 0; index < options.device_count; ++index)
    devices_[index] = options.devices != nullptr ? options.devices[index] : index;
  return RONDO_OK;
}

// Neighbouring processors, or one that it shares if there are too few.
platform::ProcessorMask HostTransport::share_of(uint32_t child) const {
  platform::ProcessorMask mask{};
  const uint64_t first = uint64_t{child} * processor_count_ / child_count();
  const uint64_t end =
      std::max(first + 1, (child + uint64_t{1}) * processor_count_ / child_count());
  uint64_t position = 0;
  for (uint32_t id = 0; id < platform::kMaxCores; ++id) {
    const uint64_t bit = uint64_t{1} << id % 64;
    if ((processors_[id / 64] & bit) == 0) continue;
    if (position >= first && position < end) mask[id / 64] |= bit;
    ++position;
  }
  return mask;
}

Status HostTransport::launch(uint32_t child, rondo_error* error) {
  Link& link = *links_[child];
  Mailbox& mailbox = *new (link.mailbox) Mailbox{};
  const platform::ProcessorMask share = share_of(child);
  chip_options_.devices = devices_.data() + size_t{child} * chip_options_.device_count;
  const ChildSetup setup{platform::system_process_id(), chip_options_, is_crowded_, share};
  setup.write(WordWriter(mailbox.order));
  mailbox.order_count.store(link.order_count = 1);

  has_forked_ = forks_;
  RONDO_TRY(start_process(link, error));
  link.is_starting = true;
  link.launched_ns = platform::now_ns();
  return RONDO_OK;
}

Status HostTransport::start_process(Link& link, rondo_error* error) {
  const auto offset =
      static_cast<uint64_t>(reinterpret_cast<std::byte*>(link.mailbox) - shared_.bytes().data());
  if (forks_) {
    auto serve = [&] { serve_as_chip_(shared_.bytes(), offset, watch_.doorbell, true); };
    return platform::fork_child([](void* body) { (*static_cast<decltype(serve)*>(body))(); },
                                &serve, watch_, allocator_, link.process, error);
  }
  char version[16];
  char offset_text[24];
  (void)std::snprintf(version, sizeof version, "%" PRIu32, kProtocolVersion);
  (void)std::snprintf(offset_text, sizeof offset_text, "%" PRIu64, offset);
  const char* arguments[] = {program_, RONDO_VERSION_TEXT, version, offset_text, nullptr};
  return platform::spawn_child(arguments, shared_.file(), watch_, allocator_, link.process, error);
}

// If it is interrupted, the child goes on starting, and the next run waits for it again.
Status HostTransport::await_start(uint32_t child, const Interrupts& interrupts,
                                  rondo_error* error) {
  Link& link = *links_[child];
  char how[128];
  while (!has_answered(child)) {
    RONDO_TRY(interrupts.check(error));
    if (platform::now_ns() > link.launched_ns + kStartPatienceNs)
      platform::kill_child(link.process);
    if (reap(child, how) && !has_answered(child))
      return fail(error, RONDO_CHILD_LOST, "child %u %s as it started", child, how);
    platform::await_child(link.process, 100'000);
  }
  link.is_starting = false;
  const rondo_error answer = link.mailbox->reply.error;
  if (answer.status == RONDO_OK && link.process.id != 0) return RONDO_OK;
  if (answer.status == RONDO_OK)
    return fail(error, RONDO_CHILD_LOST, "child %u %s as it started", child, how);
  end_within(link, 0, how);
  const bool is_failure = is_known_failure(answer.status);
  return fail(error, is_failure ? answer.status : RONDO_CHILD_LOST, "child %u: %.*s", child,
              static_cast<int>(sizeof answer.message), answer.message);
}

Status HostTransport::revive(const Interrupts& interrupts, rondo_error* error) {
  Status status = RONDO_OK;
  for (uint32_t child = 0; child < child_count() && status == RONDO_OK; ++child) {
    if (links_[child]->process.id == 0) status = launch(child, error);
  }
  for (uint32_t child = 0; child < child_count(); ++child) {
    if (!links_[child]->is_starting) continue;
    const Status own = await_start(child, interrupts, status == RONDO_OK ? error : nullptr);
    if (status == RONDO_OK) status = own;
  }
  return status;
}

bool HostTransport::reap(uint32_t child, std::span<char> how) {
  if (!platform::reap_child(links_[child]->process, watch_, how, false)) return false;
  stages_.release(child);
  links_[child]->is_killed = links_[child]->is_starting = false;
  return true;
}

// Kills it at the deadline.
void HostTransport::end_within(Link& link, uint64_t deadline_ns, std::span<char> how) {
  while (link.process.id != 0) {
    const bool is_late = platform::now_ns() >= deadline_ns;
    if (is_late) platform::kill_child(link.process);
    if (!platform::reap_child(link.process, watch_, how, is_late))
      platform::await_child(link.process, 1'000'000);
  }
}

void HostTransport::stop() {
  Order order;
  order.kind = OrderKind::kStop;
  for (uint32_t child = 0; child < child_count(); ++child) {
    if (links_[child] == nullptr || links_[child]->process.id == 0) continue;
    if (links_[child]->is_starting) {  // It may not have read its first order yet.
      kill(child);
      continue;
    }
    WordWriter writer(links_[child]->mailbox->order);
    put_order(writer, order);
    send(child);
    platform::wake_shared(links_[child]->mailbox->order_count);  // Whatever its flag says.
  }
  const uint64_t deadline_ns = platform::now_ns() + kStopPatienceNs;
  char how[128];
  for (Link* link : links_) {
    if (link != nullptr) end_within(*link, deadline_ns, how);
  }
}

}  // namespace rondo
