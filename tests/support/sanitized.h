// Whether the tests were built under a sanitizer.
#pragma once

namespace harness {

#ifdef RONDO_TESTS_SANITIZED
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

}  // namespace harness
