// The far ends of the transports, each of which runs a whole worker.
#pragma once

#include "hierarchical/far_ends.h"

namespace rondo {

[[noreturn]] void serve_as_chip(std::span<std::byte> shared, uint64_t mailbox_offset,
                                platform::Handle doorbell, bool is_forked);

Status make_rank_server(const rondo_worker_options& pod, const Allocator& allocator, Fabric& fabric,
                        RankServer*& out, rondo_error* error);

}  // namespace rondo
