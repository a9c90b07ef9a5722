#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Makes the disk of a Debian 13 host that has our packages in /root, not yet installed.
#
# usage, as root: make-disk.sh MIRROR KEEP OUT [PACKAGE]
# With a PACKAGE, the host has only that, and the kernel from Debian's backports.
# Otherwise all of ours are built on Debian 13, as docs/deploy.md says.
# KEEP holds the build machine, so that a second run compiles only what changed.
# OUT gets `disk`, and the `vmlinuz` and `initrd.img` for its first boot.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
mirror=$1 builder=$2/builder out=$3 package=${4-}
host=$out/root

# The mounts go with the namespace, whatever ends the command.
inside() {
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child sh -ec '
    mount --rbind /dev "$1/dev"
    mount -t proc proc "$1/proc"
    exec chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 \
      DEBIAN_FRONTEND=noninteractive bash -euo pipefail -c "$2"' sh "$@"
}

bootstrap() {
  mmdebstrap --quiet --variant=apt --aptopt='APT::Install-Recommends "false"' \
    --aptopt='Acquire::Retries "3"' trixie "$1" "$mirror"
}

build_packages() {
  if [[ ! -d $builder ]]; then
    rm -rf "$builder.partial"
    mkdir -p "$(dirname "$builder")"
    bootstrap "$builder.partial"
    mv "$builder.partial" "$builder"
  fi

  # Debian's configuration for clouds has KVM, AppArmor, BTF and signed modules
  # like its generic one. Most of its build is modules that this host never loads.
  sed -E '/^CONFIG_(KVM|VIRTIO|VHOST|TUN|AUTOFS)/! s/^(CONFIG_\w+)=m$/# \1 is not set/' \
    "$host"/boot/config-* >"$builder/root/config"

  rsync -a --delete --exclude=/.git --exclude=/build --exclude=/results \
    "$here/../../../" "$builder/root/pvslice"
  # shellcheck disable=SC2016
  inside "$builder" 'cd /root/pvslice
    rm -rf ../debs
    mkdir ../debs
    ./dev deb
    cp build/pvslice_*.deb ../debs
    apt-get update -qq
    grep -h "^[a-z]" packaging/{lab,deploy}-packages.txt | xargs apt-get install -qq
    cp "$(build/bin/pvslice build qemu-11.1-deb)" ../debs
    cp "$(build/bin/pvslice build kernel-deb --linux 6.12 --config ../config)"/*.deb ../debs'

  cp "$builder"/root/debs/*.deb "$host/root"
}

bootstrap "$host"
inside "$host" 'apt-get update -qq
  apt-get install -qq apparmor busybox-static cpio curl dbus e2fsprogs grub-pc initramfs-tools \
    libvirt-clients libvirt-daemon-system qemu-system-x86 systemd-sysv udev'
if [[ $package ]]; then
  echo "deb $mirror trixie-backports main" >"$host/etc/apt/sources.list.d/backports.list"
  inside "$host" 'apt-get update -qq
    apt-get install -qq -t trixie-backports linux-image-cloud-amd64'
  cp "$package" "$host/root"
else
  inside "$host" 'apt-get install -qq linux-image-cloud-amd64'
  build_packages
fi

# The lab has no network, so apt must find what the packages need in its cache.
cp "$here"/{guide.sh,db1.xml} "$host/root"
cp "$here/guide.service" "$host/etc/systemd/system"
inside "$host" 'apt-get install -qq --download-only /root/*.deb
  systemctl enable guide.service
  systemctl mask serial-getty@ttyS0.service
  echo "LABEL=root / ext4 defaults 0 1" >/etc/fstab'

cp -L "$host"/{vmlinuz,initrd.img} "$out"
truncate -s 6G "$out/disk"
echo 'start=2048, bootable' | sfdisk --quiet "$out/disk"
mke2fs -q -t ext4 -L root -E offset=1048576 -d "$host" "$out/disk" 6000M
rm -rf --one-file-system "$host"
chown -R --reference="$out" "$out"
