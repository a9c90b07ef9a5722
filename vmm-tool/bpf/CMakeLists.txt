# SPDX-License-Identifier: GPL-2.0-or-later
# Debian 12 has libbpf 1.1, so neither our C++ nor our BPF may need a later one.
pkg_check_modules(LIBBPF REQUIRED IMPORTED_TARGET GLOBAL libbpf>=1.1)
find_program(BPF_CLANG NAMES clang-19 clang REQUIRED)
pvslice_library(bpf pvslice_base PkgConfig::LIBBPF)

# pvslice_embed_bpf(TARGET NAME SOURCE): compiles SOURCE for BPF, and links the object file into
# TARGET as data. PVSLICE_EMBEDDED_BPF(NAME) in bpf/object.h gives its bytes.
function(pvslice_embed_bpf target name source)
  cmake_path(ABSOLUTE_PATH source)
  set(folder ${CMAKE_CURRENT_BINARY_DIR})
  add_custom_command(OUTPUT ${name}.o BYPRODUCTS ${name}.bpf DEPENDS ${source} DEPFILE ${name}.d
    COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Werror -D__TARGET_ARCH_x86
      -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE} -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
      -MD -MF ${name}.d -MT ${folder}/${name}.o -c ${source} -o ${name}.bpf
    COMMAND ${CMAKE_LINKER} -r -z noexecstack -b binary -o ${name}.o ${name}.bpf)
  target_sources(${target} PRIVATE ${folder}/${name}.o)
endfunction()
