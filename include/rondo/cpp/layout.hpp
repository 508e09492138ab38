/** @file
 * Sizes and strides that stand for a list of ranks. See @ref meshes. */
#ifndef RONDO_CPP_LAYOUT_HPP
#define RONDO_CPP_LAYOUT_HPP

#include <rondo/layout.h>

#include <rondo/cpp/span.hpp>

#include <functional>

namespace rondo {
inline namespace v1 {

/** A list of ranks. */
using Ranks = std::vector<int64_t>;

/** @cond */
namespace detail {

// A count that is not valid gives no room, and the C function then says what is wrong.
inline Ranks room_for(int64_t count) { return Ranks(count > 0 ? static_cast<size_t>(count) : 0); }

inline std::vector<Ranks> in_rows(const Ranks& ranks, int64_t row_length) {
  std::vector<Ranks> rows;
  for (auto row = ranks.begin(); row != ranks.end(); row += row_length)
    rows.emplace_back(row, row + row_length);
  return rows;
}

}  // namespace detail
/** @endcond */

/** A value that compares and hashes. Its methods are those of layout.h, and throw Error. */
class Layout {
 public:
  /** The one member 0. */
  Layout() : raw_() {}

  /** The same as the C surface's. */
  explicit Layout(const rondo_layout& raw) : raw_(raw) {}

  /** `dim_modes` says how many modes each dim takes; by default, one each. */
  Layout(Shape sizes, Shape strides, Span<const uint8_t> dim_modes = {}) {
    if (sizes.size() != strides.size())
      throw Error(RONDO_INVALID_ARGUMENT, "a layout needs as many strides as sizes");
    detail::checked(rondo_layout_make, &raw_, detail::count_of(sizes), sizes.data(), strides.data(),
                    detail::count_of(dim_modes), dim_modes.empty() ? nullptr : dim_modes.data());
  }

  /** Reads what to_json() wrote. Not for plugins. */
  static Layout from_json(const std::string& text) {
    Layout read;
    detail::checked(rondo_layout_from_json, &read.raw_, text.data(), text.size());
    return read;
  }

  /** Not for plugins. */
  std::string to_json() const {
    char text[RONDO_LAYOUT_JSON_BYTES];
    detail::checked(rondo_layout_to_json, &raw_, text, sizeof text);
    return text;
  }

  /** Of each mode; they last as long as this object. */
  Shape sizes() const { return {&raw_.sizes[0], raw_.mode_count}; }
  /** Likewise. */
  Shape strides() const { return {&raw_.strides[0], raw_.mode_count}; }
  /** How many modes each dim takes. */
  Span<const uint8_t> dim_modes() const { return {&raw_.dim_modes[0], raw_.dim_count}; }
  /** The number of members. */
  int64_t size() const { return rondo_layout_size(&raw_); }
  /** For the C surface. */
  const rondo_layout& raw() const { return raw_; }

  /** The members, with the last mode fastest. */
  Ranks ranks() const {
    Ranks members = detail::room_for(size());
    detail::checked(rondo_layout_ranks, &raw_, members.data(), members.size());
    return members;
  }

  /** Whether each stride clears the modes with smaller ones. */
  bool check_non_overlap() const {
    int32_t is_clear = 0;
    detail::checked(rondo_layout_check_non_overlap, &raw_, &is_clear);
    return is_clear != 0;
  }

  /** The shortest layout with the same list of members. */
  Layout coalesce() const { return derive(rondo_layout_coalesce); }
  /** The offsets at which copies cover 0 to `world` - 1 once. */
  Layout complement(int64_t world) const { return derive(rondo_layout_complement, world); }
  /** The members that those of `inner` number. */
  Layout compose(const Layout& inner) const { return derive(rondo_layout_compose, &inner.raw_); }

  /** The copies that cover 0 to `world` - 1, a row each. */
  std::vector<Ranks> global_ranks(int64_t world) const {
    Ranks all = detail::room_for(world);
    detail::checked(rondo_layout_global_ranks, &raw_, world, all.data(), all.size());
    return detail::in_rows(all, size());
  }

  /** The same, with each rank looked up in `table`. */
  std::vector<Ranks> remap(Span<const int64_t> table) const {
    Ranks all(table.size());
    detail::checked(rondo_layout_remap, &raw_, table.data(), static_cast<int64_t>(table.size()),
                    all.data(), all.size());
    return detail::in_rows(all, size());
  }

  /** Whether each dim has the same list of members. */
  bool operator==(const Layout& other) const { return rondo_layout_equal(&raw_, &other.raw_) != 0; }
  /** The opposite. */
  bool operator!=(const Layout& other) const { return !(*this == other); }

 private:
  template <class Function, class... Arguments>
  Layout derive(Function function, Arguments... arguments) const {
    Layout result;
    detail::checked(function, &result.raw_, &raw_, arguments...);
    return result;
  }

  rondo_layout raw_;
};

}  // namespace v1
}  // namespace rondo

/** @cond */
namespace std {
template <>
struct hash<rondo::Layout> {
  size_t operator()(const rondo::Layout& layout) const noexcept {
    return static_cast<size_t>(rondo_layout_hash(&layout.raw()));
  }
};
}  // namespace std
/** @endcond */

#endif
