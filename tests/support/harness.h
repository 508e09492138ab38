// All that a test of the C surface needs.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <utility>

#include "support/catch.h"
#include "support/chip.h"
#include "support/meeting.h"
#include "support/system.h"
#include "support/tracking_allocator.h"

// Checks an Outcome's status, and shows its message if that is wrong.
#define CHECK_STATUS(outcome, expected)               \
  do {                                                \
    const harness::Outcome checked_outcome = outcome; \
    INFO(checked_outcome.error.message);              \
    CHECK(checked_outcome.status == (expected));      \
  } while (false)

#define CHECK_OK(...) CHECK_STATUS((__VA_ARGS__), RONDO_OK)
