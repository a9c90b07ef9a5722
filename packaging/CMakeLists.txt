# SPDX-License-Identifier: GPL-2.0-or-later
# Two components, each a Debian package: `host` is pvslice, and `lab` is pvslice-lab.
# The programs find the rest from their own place, so the layout under the prefix is fixed.
set(root ${PROJECT_SOURCE_DIR})
set(generated ${PROJECT_BINARY_DIR}/vmm-tool/cli)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME host)
install(TARGETS pvslice DESTINATION bin)
install(FILES monitoring/alerts.yml monitoring/dashboard.json DESTINATION share/pvslice/monitoring)
# postinst and prerm name each of these.
file(GLOB_RECURSE units CONFIGURE_DEPENDS *.service)
install(FILES ${units} DESTINATION lib/systemd/system)
install(DIRECTORY ${root}/docs DESTINATION share/doc/pvslice)
install(FILES ${root}/README.md ${root}/CONTRIBUTING.md ${root}/LICENSE.md
  DESTINATION share/doc/pvslice)
# The notices of the libraries that are linked statically.
foreach(library absl utf8proc)
  install(FILES /usr/share/doc/lib${library}-dev/copyright
    DESTINATION share/doc/pvslice RENAME copyright.${library} OPTIONAL)
endforeach()
install(FILES ${generated}/pvslice.1 DESTINATION share/man/man1)
install(FILES ${generated}/pvslice.bash
  DESTINATION share/bash-completion/completions RENAME pvslice)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME lab)
install(TARGETS pvslice-lab DESTINATION bin)
install(TARGETS pvslice-agent pvslice-load DESTINATION lib/pvslice)
install(DIRECTORY ${root}/host-kvm ${root}/guest-pv ${root}/qemu-patches
  DESTINATION share/pvslice)
file(GLOB experiments CONFIGURE_DEPENDS RELATIVE ${root} ${root}/vmm-tool/workloads/*/*.toml)
foreach(file vmm-tool/suite.toml ${experiments})
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ${root}/${file} DESTINATION share/pvslice/${folder})
endforeach()
install(FILES lab-packages.txt deploy-packages.txt libvirt-qemu.apparmor
  DESTINATION share/pvslice/packaging)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "pvslice <pvslice@localhost>")
set(CPACK_DEBIAN_PACKAGE_RELEASE 1)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_HOST_PACKAGE_NAME pvslice)
set(CPACK_DEBIAN_HOST_DESCRIPTION "measure and remove the cost of overcommitting KVM guests
It says why a host's VMs are waiting, shortens their waits, and measures the
gain for a running VM. Installing it starts nothing.")
set(CPACK_DEBIAN_HOST_PACKAGE_SUGGESTS "libvirt0, pvslice-lab")
set(CPACK_DEBIAN_HOST_PACKAGE_CONTROL_EXTRA
  ${root}/packaging/postinst ${root}/packaging/prerm ${root}/packaging/postrm)

set(CPACK_DEBIAN_LAB_PACKAGE_NAME pvslice-lab)
set(CPACK_DEBIAN_LAB_DESCRIPTION "patched kernels, benchmarks and an emulated host for pvslice
It adds the commands that build a kernel, QEMU and libvirt with ranked directed
yield and slice extension, and that boot guests to measure the gain.")
set(CPACK_DEBIAN_LAB_PACKAGE_DEPENDS
  "pvslice (= ${PROJECT_VERSION}-${CPACK_DEBIAN_PACKAGE_RELEASE})")
# pvslice 0.1.0 held the lab's files too.
set(CPACK_DEBIAN_LAB_PACKAGE_BREAKS "pvslice (<< 0.1.0-1)")
set(CPACK_DEBIAN_LAB_PACKAGE_REPLACES ${CPACK_DEBIAN_LAB_PACKAGE_BREAKS})
file(STRINGS lab-packages.txt recommends REGEX "^[a-z]")
file(STRINGS deploy-packages.txt suggests REGEX "^[a-z]")
# On Proxmox, apt would remove Proxmox to make room for Debian's QEMU data.
list(TRANSFORM recommends REPLACE "^qemu-system-data$" "qemu-system-data | pve-qemu-kvm")
list(JOIN recommends ", " CPACK_DEBIAN_LAB_PACKAGE_RECOMMENDS)
list(JOIN suggests ", " CPACK_DEBIAN_LAB_PACKAGE_SUGGESTS)
include(CPack)
