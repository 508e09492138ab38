/** @file
 * Rondo for C++11 and later, header-only, on the C surface alone. See @ref cpp.
 *
 * Everything is in the inline namespace `rondo::v1`, so that its symbols never meet those of a
 * statically linked runtime. */
#ifndef RONDO_RONDO_HPP
#define RONDO_RONDO_HPP

#include <rondo/rondo.h>

#include <rondo/cpp/args.hpp>
#include <rondo/cpp/call.hpp>
#include <rondo/cpp/callable.hpp>
#include <rondo/cpp/collective.hpp>
#include <rondo/cpp/config.hpp>
#include <rondo/cpp/error.hpp>
#include <rondo/cpp/layout.hpp>
#include <rondo/cpp/mesh.hpp>
#include <rondo/cpp/orch.hpp>
#include <rondo/cpp/placement.hpp>
#include <rondo/cpp/program.hpp>
#include <rondo/cpp/scalar.hpp>
#include <rondo/cpp/span.hpp>
#include <rondo/cpp/task.hpp>
#include <rondo/cpp/tensor.hpp>
#include <rondo/cpp/trace.hpp>
#include <rondo/cpp/view.hpp>
#include <rondo/cpp/worker.hpp>

#endif
