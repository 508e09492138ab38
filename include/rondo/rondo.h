/** @file
 * Rondo's whole C surface. */
#ifndef RONDO_RONDO_H
#define RONDO_RONDO_H

#include <rondo/call_config.h>
#include <rondo/callable.h>
#include <rondo/cancel_token.h>
#include <rondo/collective.h>
#include <rondo/config_json.h>
#include <rondo/device.h>
#include <rondo/kernel.h>
#include <rondo/layout.h>
#include <rondo/mesh.h>
#include <rondo/orch.h>
#include <rondo/placement.h>
#include <rondo/plugin_host.h>
#include <rondo/run.h>
#include <rondo/sizing.h>
#include <rondo/status.h>
#include <rondo/tensor.h>
#include <rondo/trace.h>
#include <rondo/types.h>
#include <rondo/worker.h>

#endif
