# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(experiment pvslice_base pvslice_results pvslice_scheduler pvslice_build
  pvslice_vm pvslice_lab pvslice_workloads pvslice_tracing pvslice_toml)
target_compile_definitions(pvslice_experiment PRIVATE PVSLICE_VERSION="${PROJECT_VERSION}")
