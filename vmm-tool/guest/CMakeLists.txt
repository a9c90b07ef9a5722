# SPDX-License-Identifier: GPL-2.0-or-later
pkg_check_modules(RABBITMQ REQUIRED IMPORTED_TARGET librabbitmq)
pvslice_library(guest pvslice_base pvslice::user PkgConfig::RABBITMQ)

add_executable(pvslice-agent main.cc)
target_link_libraries(pvslice-agent pvslice_guest)
set_target_properties(pvslice-agent PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/pvslice)
