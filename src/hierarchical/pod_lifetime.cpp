// Making and ending a pod, which all its ranks do together.
#include "hierarchical/pod_transport.h"

namespace rondo {

PodTransport::~PodTransport() {
  for (Link* link : links_) allocator_.destroy(link);
  if (server_ != nullptr) server_->destroy();
}

Status PodTransport::start(const rondo_worker_options& options,
                           const platform::ChipInfo& /*own_chip*/, rondo_error* error) {
  epoch_ = platform::process_epoch();
  if (sizeof(void*) < sizeof(uint64_t))
    return fail(error, RONDO_UNSUPPORTED, "a pod needs a 64-bit machine");
  RONDO_TRY(platform::open_fabric(options.communicator, &fabric_, error));
  child_count_ = fabric_->size;
  own_rank_ = fabric_->rank;
  if (child_count_ > kMaxChildren) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the communicator has %u ranks, and a pod at most %u", child_count_, kMaxChildren);
  }
  rondo_error own{};
  if (make_server_(options, allocator_, *fabric_, server_, &own) == RONDO_OK && own_rank_ == 0)
    prepare_rank_0(&own);
  RONDO_TRY(agree_on_start(own, error));
  is_serving_ = true;
  if (own_rank_ != 0) return RONDO_OK;
  has_server_thread_ = platform::start_thread(
      server_thread_, "rondo-rank", [](void* server) { static_cast<RankServer*>(server)->serve(); },
      server_);
  if (!has_server_thread_) fabric_->end_job("the system refused a thread for rank 0's host");
  return RONDO_OK;
}

Status PodTransport::prepare_rank_0(rondo_error* error) {
  RONDO_TRY(read_patience(error));
  bool has_memory = links_.create(allocator_, child_count_);
  for (uint32_t rank = 0; rank < child_count_ && has_memory; ++rank) {
    links_[rank] = allocator_.create<Link>(*this, rank);
    has_memory = links_[rank] != nullptr && links_[rank]->resident.reset(0);
  }
  if (has_memory) return RONDO_OK;
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u ranks", child_count_);
}

// Every rank returns the first failure of any.
Status PodTransport::agree_on_start(const rondo_error& own, rondo_error* error) {
  Reply report{server_ != nullptr ? server_->resident_capacity() : 0, 0, 0, own, {}};
  rondo_error verdict{};
  if (own_rank_ != 0) {
    fabric_->send(kCallerTransfer, 0, kReplyTag, &report, sizeof report);
    fabric_->receive(kCallerTransfer, 0, kVerdictTag, &verdict, sizeof verdict);
  }
  for (uint32_t rank = 0; own_rank_ == 0 && rank < child_count_; ++rank) {
    if (rank != 0) fabric_->receive(kCallerTransfer, rank, kReplyTag, &report, sizeof report);
    finish(*fabric_, kCallerTransfer, true);
    if (verdict.status != RONDO_OK) continue;
    if (report.error.status != RONDO_OK) {
      fail(&verdict, report.error.status, "rank %u: %s", rank, report.error.message);
    } else {
      (void)links_[rank]->resident.reset(report.value);  // It has its room already.
    }
  }
  for (uint32_t rank = 1; own_rank_ == 0 && rank < child_count_; ++rank)
    fabric_->send(kCallerTransfer, rank, kVerdictTag, &verdict, sizeof verdict);
  finish(*fabric_, kCallerTransfer, true);
  if (verdict.status != RONDO_OK && error != nullptr) *error = verdict;
  return verdict.status;
}

void PodTransport::serve() {
  if (own_rank_ != 0 && std::exchange(is_serving_, false)) server_->serve();
}

void PodTransport::stop() {
  constexpr uint64_t kPatienceNs = 5'000'000'000;
  serve();
  // MPI can be left only by all ranks together.
  rondo_error error;
  if (given_up_count_ != 0 && await_late_answers(kPatienceNs, {}, &error) != RONDO_OK)
    fabric_->end_job(error.message);
  if (std::exchange(is_serving_, false)) {
    for (Link* link : links_) {
      tell(link->rank, OrderKind::kStop, {}, 0);
      link->order_count = kNoMoreCancellations;
      cancel(link->rank);
    }
    Reply reply;
    for (const Link* link : links_) {
      // Destroying is collective, so a rank that was never asked anything may take its time.
      if (await_reply(link->rank, reply, link->has_served ? 0 : platform::kForever)) continue;
      fail(&error, RONDO_CHILD_LOST, "rank %u does not answer the order to stop", link->rank);
      fabric_->end_job(error.message);
    }
  }
  if (has_server_thread_) platform::join_thread(server_thread_);
  if (fabric_ != nullptr) std::exchange(fabric_, nullptr)->close();
}

}  // namespace rondo
