#include "base/checked.h"

#include "support/catch.h"

TEST_CASE("checked_multiply reports overflow") {
  uint64_t product = 0;
  CHECK(rondo::checked_multiply(uint64_t{1} << 31, uint64_t{1} << 32, &product));
  CHECK(product == uint64_t{1} << 63);
  CHECK_FALSE(rondo::checked_multiply(uint64_t{1} << 32, uint64_t{1} << 32, &product));
}
