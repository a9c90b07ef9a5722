# SPDX-License-Identifier: GPL-2.0-or-later
find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
find_library(CMARK cmark REQUIRED)
get_property(libraries GLOBAL PROPERTY pvslice_libraries)
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC pvslice_control pvslice_results pvslice_vm pvslice_workloads GTest::gmock)
target_compile_definitions(test_support PRIVATE
  PVSLICE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  PVSLICE_BINARY="$<TARGET_FILE:pvslice>")

include(GoogleTest)
# Any further arguments are properties.
function(add_tests program label filter)
  set(timeout 5000)
  if(label STREQUAL full)
    set(timeout 18000) # One of them builds a distribution's kernel.
  endif()
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER ${filter}
    PROPERTIES LABELS ${label} TIMEOUT ${timeout} ENVIRONMENT RC_PARAMS=seed=1 ${ARGN})
endfunction()

# These need Linux 6.12 or libvirt, whose builds do not fit into CI's hour.
set(need_long_builds "Linux/Selftests.*/6_12:UserSlice.*Older*:SchedulerShares.*Older*:RealLibvirt.*")
# These run the lab in parallel mode, whose clocks go on while it waits for a core.
set(need_two_cores "ParallelLab.*:Soak.*:SchedulerSoak.*")

# One program for each folder, labelled with the folder's name.
foreach(suite unit queue e2e full)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cc)
  if(sources)
    add_executable(${suite}_tests ${sources})
    target_link_libraries(${suite}_tests ${libraries} pvslice_agent test_support
      GTest::gmock_main ${RAPIDCHECK} ${CMARK})
    add_dependencies(${suite}_tests pvslice)
    # Every test matches one of these, whichever folder it is in.
    add_tests(${suite}_tests ${suite} "*-${need_long_builds}:${need_two_cores}")
    add_tests(${suite}_tests full ${need_long_builds})
    add_tests(${suite}_tests ${suite} ${need_two_cores} PROCESSORS 2)
  endif()
endforeach()

# Runs inside a guest, where the tests of e2e/user_slice_test.cc put it.
add_executable(guest_tests guest/user_slice_test.cc)
target_link_libraries(guest_tests pvslice::user GTest::gtest_main)
add_dependencies(e2e_tests guest_tests)

# Runs on the lab's host.
add_executable(with_sched_ext programs/with_sched_ext.cc)
target_link_libraries(with_sched_ext pvslice_control PkgConfig::LIBBPF)
add_dependencies(full_tests with_sched_ext)

# A benchmark; CONTRIBUTING.md has its command.
add_executable(scheduler_cost programs/scheduler_cost.cc)
target_link_libraries(scheduler_cost pvslice_agent pvslice_control pvslice_vm PkgConfig::LIBBPF)
