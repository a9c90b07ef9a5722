# SPDX-License-Identifier: GPL-2.0-or-later
# Only the devices of the lab's host and of its guests, which halves the build.
CONFIG_Q35=y
CONFIG_MICROVM=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_SERIAL=y
CONFIG_VIRTIO_9P=y
CONFIG_VIRTIO_BLK=y
CONFIG_PCIE_PORT=y
CONFIG_VIRTIO_NET=y
