# SPDX-License-Identifier: GPL-2.0-or-later
add_executable(pvslice-load main.cc)
target_link_libraries(pvslice-load pvslice_client_drivers)
set_target_properties(pvslice-load PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/pvslice)
