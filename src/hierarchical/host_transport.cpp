// Orders and replies through the mailboxes.
#include "hierarchical/host_transport.h"

namespace rondo {

Transport* make_host_transport(const Allocator& allocator, ServeAsChip serve_as_chip) {
  return allocator.create<HostTransport>(allocator, serve_as_chip);
}

Status HostTransport::check_pointers(rondo_error* error) const {
  if (forks_ && !has_forked_) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "it is given by pointer, which %s. Build it as a plugin and set `library`, or %s",
              forks_ ? "the children, forked already, cannot know" : "a spawned child cannot know",
              forks_ ? "bind it before the first run" : "create the worker with RONDO_WORKER_FORK");
}

Status HostTransport::prepare(uint32_t child, const Order& order, uint64_t /*deadline_ns*/,
                              rondo_error* error) {
  Link& link = *links_[child];
  RONDO_TRY(stages_.stage(child, order.args, error));

  const auto base = reinterpret_cast<uintptr_t>(shared_.bytes().data());
  WordWriter writer(link.mailbox->order);
  put_order(writer, order);
  for (uint32_t index = 0; index < order.args.tensor_count; ++index) {
    const rondo_arg& arg = order.args.tensors[index];
    const rondo_tensor view = stages_.seen(child, index);
    writer.put_view(view, arg.access, is_empty(view) ? 0 : address_of(view) - base);
  }
  return RONDO_OK;
}

void HostTransport::send(uint32_t child) {
  Link& link = *links_[child];
  Mailbox& mailbox = *link.mailbox;
  // Relaxed: the count below publishes it.
  if (mailbox.token.triggered.load(std::memory_order_relaxed) != 0)
    mailbox.token.triggered.store(0, std::memory_order_relaxed);
  mailbox.order_count.store(++link.order_count);
  if (mailbox.child_sleeps.load() != 0) platform::wake_shared(mailbox.order_count);
}

bool HostTransport::has_answered(uint32_t child) const {
  const Link& link = *links_[child];
  return !link.is_killed && link.mailbox->reply_count.load() == link.order_count;
}

bool HostTransport::collect(uint32_t child, Reply& reply) {
  Link& link = *links_[child];
  if (link.is_killed) return false;
  const uint32_t count = link.mailbox->reply_count.load();
  if (count != link.order_count) {
    // Something in the child has overwritten the mailbox, and it may still be at work.
    if (count != link.order_count - 1) platform::kill_child(link.process);
    return false;
  }
  const Reply& shared = link.mailbox->reply;
  reply.is_defined = shared.is_defined;
  reply.has_device_work = devices_.size() != 0 ? shared.has_device_work : 0;
  if (reply.has_device_work != 0) reply.device_work = shared.device_work;
  reply.error.status = __atomic_load_n(&shared.error.status, __ATOMIC_RELAXED);  // Read only once.
  if (reply.error.status == RONDO_OK) {
    stages_.bring_back(child, &reply.error);
  } else {
    reply.error.user_code = shared.error.user_code;
    std::memcpy(reply.error.message, shared.error.message, sizeof reply.error.message);
  }
  stages_.release(child);
  return true;
}

void HostTransport::cancel(uint32_t child) {
  links_[child]->mailbox->token.triggered.store(1,
                                                std::memory_order_relaxed);  // It orders nothing.
}

void HostTransport::kill(uint32_t child) {
  links_[child]->is_killed = true;
  platform::kill_child(links_[child]->process);
}

bool HostTransport::arm() {
  for (const Link* link : links_) {
    if (link->mailbox->wants_doorbell.load() == 0) link->mailbox->wants_doorbell.store(1);
  }
  return true;
}

}  // namespace rondo
