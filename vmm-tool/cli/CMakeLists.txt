# SPDX-License-Identifier: GPL-2.0-or-later
find_package(CLI11 REQUIRED)
get_property(libraries GLOBAL PROPERTY pvslice_libraries)
pvslice_library(cli ${libraries} CLI11::CLI11)

file(GLOB experiments CONFIGURE_DEPENDS ../workloads/*/*.toml)
list(TRANSFORM experiments REPLACE ".*/(.*)\\.toml" "\\1")
list(JOIN experiments " " experiments)
set_source_files_properties(run_flags.cc PROPERTIES
  COMPILE_DEFINITIONS PVSLICE_EXPERIMENTS="${experiments}")

add_executable(pvslice main.cc)
target_link_libraries(pvslice pvslice_cli)
target_compile_definitions(pvslice PRIVATE PVSLICE_VERSION="${PROJECT_VERSION}")
add_dependencies(pvslice pvslice-agent pvslice-load)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(TARGET pvslice POST_BUILD
  COMMAND pvslice --manual-page > ${generated}/pvslice.1
  COMMAND pvslice --bash-completion > ${generated}/pvslice.bash)
