#include "captures.h"

namespace rondo::python {

bool Captures::keep(const Tensor& tensor, bool is_ordered) {
  if (tensor.owner.is(memory_)) return false;
  const auto [place, is_new] = entries_.try_emplace(tensor.owner.ptr());
  Entry& entry = place->second;
  if (entry.is_argument) return false;
  const auto [low, high] = byte_range(tensor.view);
  if (low < high) {
    entry.low = std::min(entry.low, low);
    entry.high = std::max(entry.high, high);
  }
  entry.age = ++clock_;
  entry.space = tensor.view.space;
  entry.must_stay |= tensor.is_lent || !is_ordered;
  if (!is_new) return false;

  const auto hold = [&](nb::handle owner) { held_[nb::int_(address_of(owner.ptr()))] = owner; };
  try {
    if (tensor.is_lent) hold(tensor.owner.attr("lend_to")(memory_));
    hold(tensor.owner);
  } catch (...) {
    entries_.erase(place);
    throw;
  }
  new_bytes_ += kOverheadBytes + std::max<uint64_t>(high - low, owned_bytes(tensor.owner));
  return true;
}

std::vector<PyObject*> Captures::oldest_temporaries(size_t spared) {
  new_bytes_ = 0;
  std::vector<PyObject*> found;
  for (const auto& [owner, entry] : entries_) {
    if (!entry.is_argument && !entry.must_stay && Py_REFCNT(owner) == 1) found.push_back(owner);
  }
  std::ranges::sort(found, {}, [&](PyObject* owner) { return entries_.at(owner).age; });
  found.resize(found.size() - std::min(found.size(), spared));
  return found;
}

void Captures::drop(PyObject* owner) {
  entries_.erase(owner);
  nb::del(held_[nb::int_(address_of(owner))]);
}

bool Captures::has_own_array(const AllocationTag& tag) const {
  return std::ranges::any_of(entries_, [&](const auto& item) {
    return !item.second.is_argument && (Py_REFCNT(item.first) == 1 || tag.is_on(item.first));
  });
}

}  // namespace rondo::python
