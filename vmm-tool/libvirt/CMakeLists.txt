# SPDX-License-Identifier: GPL-2.0-or-later
# The system's headers are <libvirt/...> too, so no file here may take the name
# of one of them: libvirt.h, libvirt-*.h or virterror.h.
find_package(EXPAT REQUIRED)
# For its headers; the library is loaded at run time.
pkg_check_modules(LIBVIRT REQUIRED libvirt)
pvslice_library(libvirt pvslice_base pvslice_vm EXPAT::EXPAT ${CMAKE_DL_LIBS})
target_include_directories(pvslice_libvirt PRIVATE ${LIBVIRT_INCLUDE_DIRS})
