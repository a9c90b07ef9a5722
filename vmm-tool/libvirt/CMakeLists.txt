# SPDX-License-Identifier: GPL-2.0-or-later
# The system's headers are <libvirt/...> too, so no file here may take the name
# of one of them: libvirt.h, libvirt-*.h or virterror.h.
find_package(LibXml2 REQUIRED)
# For its headers; the library is loaded at run time.
pkg_check_modules(LIBVIRT REQUIRED libvirt)
pvslice_library(libvirt pvslice_base pvslice_host LibXml2::LibXml2 ${CMAKE_DL_LIBS})
target_include_directories(pvslice_libvirt PRIVATE ${LIBVIRT_INCLUDE_DIRS})
