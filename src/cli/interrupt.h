// Ctrl-C and SIGTERM, turned into a cancelled run.
#pragma once

#include <rondo/cancel_token.h>

namespace rondo::cli {

// Catches both signals from now on, and returns the token that they trigger. The same signal a
// second time ends the process, which is the way out of a kernel that never returns.
rondo_cancel_token* catch_interrupts();

void throw_if_interrupted();

}  // namespace rondo::cli
