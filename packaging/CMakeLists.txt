# SPDX-License-Identifier: GPL-2.0-or-later
# The tool finds the rest from its own place, so the layout under the prefix is fixed.
set(root ${PROJECT_SOURCE_DIR})
set(generated ${PROJECT_BINARY_DIR}/vmm-tool/cli)
install(TARGETS pvslice DESTINATION bin)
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
install(FILES monitoring/alerts.yml monitoring/dashboard.json DESTINATION share/pvslice/monitoring)
install(FILES monitoring/pvslice-exporter.service pvslice-policy.service
  DESTINATION lib/systemd/system)
install(DIRECTORY ${root}/docs DESTINATION share/doc/pvslice)
install(FILES ${root}/README.md ${root}/CONTRIBUTING.md ${root}/LICENSE.md
  DESTINATION share/doc/pvslice)
install(FILES ${generated}/pvslice.1 DESTINATION share/man/man1)
install(FILES ${generated}/pvslice.bash
  DESTINATION share/bash-completion/completions RENAME pvslice)

# A host that only runs check, tune, top and domain needs neither list.
file(STRINGS lab-packages.txt recommends REGEX "^[a-z]")
file(STRINGS deploy-packages.txt suggests REGEX "^[a-z]")
# On Proxmox, apt would remove Proxmox to make room for Debian's QEMU data.
list(TRANSFORM recommends REPLACE "^qemu-system-data$" "qemu-system-data | pve-qemu-kvm")
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
list(JOIN suggests ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", libvirt0")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "pvslice <pvslice@localhost>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "measure and remove the cost of overcommitting KVM guests")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It says why a host's VMs are waiting, builds a kernel, QEMU and libvirt
with ranked directed yield and slice extension, and measures the gain.")
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${root}/packaging/postinst ${root}/packaging/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
include(CPack)
