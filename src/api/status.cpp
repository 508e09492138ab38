#include "base/status.h"

#include "platform.h"

const char* rondo_status_name(rondo_status status) { return rondo::status_name(status); }

const char* rondo_platform_name(void) { return rondo::platform::name(); }

const char* rondo_version(void) { return RONDO_VERSION_TEXT; }
