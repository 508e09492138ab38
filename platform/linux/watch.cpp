// A host's sleep. The doorbell is an eventfd, and the deaths an epoll set of the children's pidfds.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "linux/descriptor.h"
#include "processes.h"

namespace rondo::platform {

Status open_watch(Watch& out, rondo_error* error) {
  if (keep_descriptor(out.doorbell, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) &&
      keep_descriptor(out.deaths, epoll_create1(EPOLL_CLOEXEC))) {
    return RONDO_OK;
  }
  return fail_for_lack_of("a file descriptor", errno, error);
}

void close_watch(Watch& watch) {
  close_descriptor(watch.doorbell);
  close_descriptor(watch.deaths);
}

bool sleep_on_watch(Watch& watch, uint64_t patience_ns) {
  constexpr uint64_t kDeathPollNs = 100'000'000, kSecondNs = 1'000'000'000;
  const bool polls = watch.polls.load(std::memory_order_relaxed);
  if (polls) patience_ns = std::min(patience_ns, kDeathPollNs);
  const timespec timeout{static_cast<time_t>(patience_ns / kSecondNs),
                         static_cast<long>(patience_ns % kSecondNs)};
  pollfd sources[] = {{static_cast<int>(watch.doorbell), POLLIN, 0},
                      {static_cast<int>(watch.deaths), POLLIN, 0}};
  ppoll(sources, 2, patience_ns == kForever ? nullptr : &timeout, nullptr);
  eventfd_t rings = 0;
  if (sources[0].revents != 0) eventfd_read(sources[0].fd, &rings);
  return polls || sources[1].revents != 0;
}

void ring(Handle doorbell) { eventfd_write(static_cast<int>(doorbell), 1); }

}  // namespace rondo::platform
