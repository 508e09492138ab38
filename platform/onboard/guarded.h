// Where an exception from users' code stops.
#pragma once

#include <cstdio>
#include <exception>

#include "platform.h"

namespace rondo::platform {

template <class Callback>
int32_t guarded(Thrown& thrown, Callback callback) {
  const auto note = [&](const char* text) {
    thrown.happened = true;
    (void)std::snprintf(thrown.text, sizeof thrown.text, "%s", text);
    return -1;
  };
  try {
    return callback();
  } catch (const std::exception& exception) {
    return note(exception.what());
  } catch (...) {
    return note("not a std::exception");
  }
}

}  // namespace rondo::platform
