// What sets this port apart from those that share its files.
#include "platform.h"

namespace rondo::platform {

const char* name() { return "onboard"; }

}  // namespace rondo::platform
