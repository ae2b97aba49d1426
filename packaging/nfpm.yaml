# build.sh sets the variables, and runs nfpm from the repository's root.
name: gproxy
arch: ${DEB_ARCH}
version: ${VERSION}
version_schema: none
section: electronics
maintainer: The gproxy authors <gproxy@localhost>
description: |
  G-code proxy for 3D printers and sand tables
  Sits between a host and a controller and rewrites the stream: fast edges on
  a sand table, gated overhangs on a printer.
depends: [passwd]
umask: 0o022
contents:
  - {src: "${BINARY}", dst: /usr/bin/gproxy, expand: true}
  - {src: systemd/gproxy@.service, dst: /lib/systemd/system/gproxy@.service}
  - {src: systemd/gproxy-dune-weaver@.service, dst: /lib/systemd/system/gproxy-dune-weaver@.service}
  - {src: systemd/77-mm-gproxy.rules, dst: /lib/udev/rules.d/77-mm-gproxy.rules}
  - {src: packaging/moonraker/gproxy.py, dst: /usr/share/gproxy/moonraker/gproxy.py}
  - {src: packaging/needrestart.conf, dst: /etc/needrestart/conf.d/gproxy.conf, type: config}
  # A config may hold the broker's password.
  - {dst: /etc/gproxy, type: dir, file_info: {mode: 0o750, group: dialout}}
  - {src: LICENSE, dst: /usr/share/doc/gproxy/copyright}
  - {src: README.md, dst: /usr/share/doc/gproxy/README.md}
  - {src: CHANGELOG.md, dst: /usr/share/doc/gproxy/CHANGELOG.md}
  - {src: docs, dst: /usr/share/doc/gproxy/docs, type: tree}
  - {src: configs, dst: /usr/share/gproxy/configs, type: tree}
scripts:
  postinstall: packaging/postinst
  preremove: packaging/prerm
  postremove: packaging/postrm
deb:
  compression: xz
