#include "base/small_format.h"

#include <cinttypes>
#include <cstdio>
#include <string>

#include "support/catch.h"

namespace {

// At every capacity up to the whole text's.
[[gnu::format(printf, 1, 2)]] void check_as_printf(const char* format, ...) {
  for (size_t capacity = 1; capacity <= 100; ++capacity) {
    std::string ours(capacity + 1, '#');
    std::string theirs = ours;
    va_list arguments;
    va_start(arguments, format);
    rondo::small_format({ours.data(), capacity}, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    (void)std::vsnprintf(theirs.data(), capacity, format, arguments);
    va_end(arguments);
    REQUIRE(ours == theirs);
  }
}

}  // namespace

TEST_CASE("the small formatter prints what the C library's does") {
  check_as_printf("%d %d %u 0x%x %u%%", INT32_MIN, 0, UINT32_MAX, 0xBEEFU, 7U);
  check_as_printf("%" PRId64 " %" PRIu64 " %zu %lld", INT64_MIN, UINT64_MAX, SIZE_MAX, -1LL);
  check_as_printf("'%.100s' '%.3s' '%.0s' %s|%.*s|%c", "whole", "cut off", "none", "", 2, "abc",
                  'z');
  check_as_printf("from %p on", static_cast<const void*>("somewhere"));
}
