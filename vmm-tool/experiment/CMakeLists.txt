# SPDX-License-Identifier: GPL-2.0-or-later
find_package(tomlplusplus REQUIRED)
pvslice_library(experiment pvslice_base pvslice_results pvslice_host pvslice_build
  pvslice_vm pvslice_lab pvslice_workloads tomlplusplus::tomlplusplus)
target_compile_definitions(pvslice_experiment PRIVATE PVSLICE_VERSION="${PROJECT_VERSION}")
pkg_check_modules(TRACEFS REQUIRED IMPORTED_TARGET libtracefs libtraceevent)
target_link_libraries(pvslice_experiment PUBLIC PkgConfig::TRACEFS)
