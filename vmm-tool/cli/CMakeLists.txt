# SPDX-License-Identifier: GPL-2.0-or-later
find_package(CLI11 REQUIRED)
get_property(libraries GLOBAL PROPERTY pvslice_libraries)

# These files are pvslice-lab's alone. Every other one is in both programs.
set(lab_sources boot.cc build.cc capacity.cc guest_flags.cc lab.cc lab_flags.cc lab_main.cc
  queue.cc run.cc run_flags.cc soak.cc suite.cc sweep.cc)
file(GLOB host_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
list(REMOVE_ITEM host_sources main.cc ${lab_sources})

# What a host runs may use the folders up to `report`.
list(FIND libraries pvslice_report last)
math(EXPR count "${last} + 1")
list(SUBLIST libraries 0 ${count} host_libraries)
add_library(pvslice_cli STATIC ${host_sources})
target_link_libraries(pvslice_cli PUBLIC ${host_libraries} CLI11::CLI11)
target_compile_definitions(pvslice_cli PRIVATE PVSLICE_VERSION="${PROJECT_VERSION}")

add_executable(pvslice main.cc)
target_link_libraries(pvslice pvslice_cli)
add_dependencies(pvslice pvslice-lab)

add_executable(pvslice-lab ${lab_sources})
target_link_libraries(pvslice-lab pvslice_cli ${libraries})
add_dependencies(pvslice-lab pvslice-agent pvslice-load)

file(GLOB experiments CONFIGURE_DEPENDS ../workloads/*/*.toml)
list(TRANSFORM experiments REPLACE ".*/(.*)\\.toml" "\\1")
list(JOIN experiments " " experiments)
set_source_files_properties(run_flags.cc PROPERTIES
  COMPILE_DEFINITIONS PVSLICE_EXPERIMENTS="${experiments}")

set(generated ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(TARGET pvslice-lab POST_BUILD
  COMMAND pvslice-lab --manual-page > ${generated}/pvslice.1
  COMMAND pvslice-lab --bash-completion > ${generated}/pvslice.bash)
