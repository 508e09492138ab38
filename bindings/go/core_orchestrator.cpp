// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/orchestrator/backlog.cpp"
#include "../../src/orchestrator/checks.cpp"
#include "../../src/orchestrator/domain.cpp"
#include "../../src/orchestrator/inline_runner.cpp"
#include "../../src/orchestrator/orchestrator.cpp"
#include "../../src/orchestrator/predicted_steps.cpp"
#include "../../src/orchestrator/predicted_submit.cpp"
#include "../../src/orchestrator/predictor.cpp"
#include "../../src/orchestrator/reducer.cpp"
#include "../../src/orchestrator/reduction_kernels.cpp"
#include "../../src/orchestrator/reductions.cpp"
#include "../../src/orchestrator/release.cpp"
#include "../../src/orchestrator/run.cpp"
#include "../../src/orchestrator/submission.cpp"
#include "../../src/orchestrator/task_window.cpp"
#include "../../src/orchestrator/tensor_map.cpp"
