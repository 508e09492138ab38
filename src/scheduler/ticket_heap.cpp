#include "scheduler/ticket_heap.h"

#include <utility>

namespace rondo {
namespace {

Ticket* meld(Ticket* a, Ticket* b) {
  if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
  if (b->plan->starts_before(*a->plan)) std::swap(a, b);
  b->sibling = a->child;
  if (b->sibling != nullptr) b->sibling->previous = b;
  b->previous = a;
  a->child = b;
  return a;
}

// The two passes of a pairing heap: pairs from the left, then those from the right.
Ticket* meld_siblings(Ticket* first) {
  Ticket* pairs = nullptr;
  while (first != nullptr) {
    Ticket* second = first->sibling;
    Ticket* rest = second == nullptr ? nullptr : second->sibling;
    Ticket* pair = meld(first, second);
    pair->sibling = std::exchange(pairs, pair);
    first = rest;
  }
  Ticket* root = nullptr;
  while (pairs != nullptr) root = meld(root, std::exchange(pairs, pairs->sibling));
  return root;
}

}  // namespace

void TicketHeap::insert(Ticket& ticket) {
  ticket.child = nullptr;
  ticket.listed = true;
  root_ = meld(root_, &ticket);
}

void TicketHeap::remove(Ticket& ticket) {
  ticket.listed = false;
  if (&ticket == root_) {
    root_ = nullptr;
  } else {
    (ticket.previous->child == &ticket ? ticket.previous->child : ticket.previous->sibling) =
        ticket.sibling;
    if (ticket.sibling != nullptr) ticket.sibling->previous = ticket.previous;
  }
  root_ = meld(root_, meld_siblings(ticket.child));
}

}  // namespace rondo
