# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(agent pvslice_harness)

add_executable(pvslice-agent main.cc)
target_link_libraries(pvslice-agent pvslice_agent pvslice_guest_drivers)
set_target_properties(pvslice-agent PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/pvslice)
