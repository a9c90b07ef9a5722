# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(trial pvslice_stats pvslice_results pvslice_waits pvslice_control)
target_compile_definitions(pvslice_trial PRIVATE PVSLICE_VERSION="${PROJECT_VERSION}")
