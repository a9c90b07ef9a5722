# SPDX-License-Identifier: GPL-2.0-or-later
cmake_minimum_required(VERSION 3.25)
project(pvslice VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Parsing the libraries' headers once for each folder, and not for each file,
# makes the build and clang-tidy several times faster.
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

include(CTest)
find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Abseil's soname differs in each release of each distribution, so we link its archives.
get_directory_property(abseil IMPORTED_TARGETS)
list(FILTER abseil INCLUDE REGEX "^absl::")
foreach(library ${abseil})
  get_target_property(configuration ${library} IMPORTED_CONFIGURATIONS)
  if(configuration)
    get_target_property(shared ${library} IMPORTED_LOCATION_${configuration})
    string(REGEX REPLACE "\\.so[.0-9]*$" .a archive ${shared})
    set_target_properties(${library} PROPERTIES IMPORTED_LOCATION_${configuration} ${archive})
  endif()
endforeach()

# What packaging/CMakeLists.txt does not give to the host's package is the lab's.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME lab)
add_subdirectory(guest-pv/user)
target_compile_options(pvslice-user PRIVATE -Werror)
add_subdirectory(vmm-tool)
add_subdirectory(packaging)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
