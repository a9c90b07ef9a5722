# SPDX-License-Identifier: GPL-2.0-or-later
add_compile_options(-Werror)

# pvslice_library(NAME DEPENDENCY...): every .cc file of the calling folder.
function(pvslice_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(pvslice_${name} STATIC ${sources})
  target_include_directories(pvslice_${name} PUBLIC ${PROJECT_SOURCE_DIR}/vmm-tool)
  target_link_libraries(pvslice_${name} PUBLIC ${ARGN})
endfunction()

# A folder may depend only on those before it. The first line is what an operator runs.
foreach(folder base bpf toml stats results host waits control scheduler diagnosis monitoring trial
    libvirt report protocol build vm lab harness workloads agent load tracing experiment sweep cli)
  add_subdirectory(${folder})
  # The agent and the load generator are programs of their own.
  if(NOT folder MATCHES "agent|load$")
    set_property(GLOBAL APPEND PROPERTY pvslice_libraries pvslice_${folder})
  endif()
endforeach()

if(BUILD_TESTING)
  add_subdirectory(manual)
  set_property(GLOBAL APPEND PROPERTY pvslice_libraries pvslice_manual)
endif()
