# SPDX-License-Identifier: GPL-2.0-or-later
# Each folder here is a workload; workload.h says what it holds.
file(GLOB declarations CONFIGURE_DEPENDS */workload.cc)
file(GLOB parts CONFIGURE_DEPENDS */*.cc)
file(GLOB library_lists CONFIGURE_DEPENDS */libraries.txt)

# A macro for each kind of file, which names the workloads that have one.
set(lists "")
foreach(kind workload guest client)
  string(TOUPPER ${kind} macro)
  string(APPEND lists "#define PVSLICE_EACH_${macro}(X)")
  foreach(declaration ${declarations})
    cmake_path(GET declaration PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} space)
    if(${folder}/${kind}.cc IN_LIST parts)
      string(APPEND lists " X(\"${name}\", ${space})")
    endif()
  endforeach()
  string(APPEND lists "\n")
endforeach()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/workload_lists.h CONTENT "${lists}")

set(libraries "")
foreach(list ${library_lists})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(STRINGS ${list} lines REGEX "^[a-z]")
  list(TRANSFORM lines REPLACE "^[^ ]+ +" "")
  list(APPEND libraries ${lines})
endforeach()
pkg_check_modules(WORKLOADS REQUIRED IMPORTED_TARGET ${libraries})
find_package(OpenMP REQUIRED COMPONENTS CXX)

pvslice_library(workloads pvslice_stats pvslice_results pvslice_protocol pvslice_build)
target_sources(pvslice_workloads PRIVATE ${declarations})
target_include_directories(pvslice_workloads PRIVATE ${generated})

# The drivers of one side, with the files that both sides use.
list(REMOVE_ITEM parts ${declarations})
function(pvslice_drivers side other)
  list(FILTER parts EXCLUDE REGEX "/${other}[^/]*\\.cc$")
  add_library(pvslice_${side}_drivers STATIC ${parts})
  target_include_directories(pvslice_${side}_drivers PUBLIC ${generated})
  target_link_libraries(pvslice_${side}_drivers
    PUBLIC pvslice_harness pvslice::user PkgConfig::WORKLOADS ${ARGN})
  # A program gets only the libraries that its side calls.
  target_link_options(pvslice_${side}_drivers PUBLIC LINKER:--as-needed)
endfunction()
pvslice_drivers(guest client OpenMP::OpenMP_CXX)
pvslice_drivers(client guest)
