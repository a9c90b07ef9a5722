# SPDX-License-Identifier: MIT
# Builds by itself, or as a subdirectory.
cmake_minimum_required(VERSION 3.16)
project(pvslice-user VERSION 0.1.0 LANGUAGES C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(pvslice-user STATIC mutex.c slice.c)
add_library(pvslice::user ALIAS pvslice-user)
set_target_properties(pvslice-user PROPERTIES
  EXPORT_NAME user POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF C_STANDARD 11)
target_compile_options(pvslice-user PRIVATE -O2)
target_link_options(pvslice-user INTERFACE -pthread)
target_include_directories(pvslice-user PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/pvslice-user)
set(version ${PROJECT_BINARY_DIR}/pvslice-user-config-version.cmake)
write_basic_package_version_file(${version} COMPATIBILITY AnyNewerVersion)
install(TARGETS pvslice-user EXPORT pvslice-user)
install(DIRECTORY include/pvslice TYPE INCLUDE)
install(EXPORT pvslice-user NAMESPACE pvslice:: FILE pvslice-user-config.cmake DESTINATION ${package})
install(FILES ${version} DESTINATION ${package})
