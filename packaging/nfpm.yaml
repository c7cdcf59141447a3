# deb.sh sets the variables. It and dist.sh build the files in dist/stage.
name: demix
version: ${VERSION}
arch: ${ARCH}
section: sound
priority: optional
maintainer: The demix authors
license: MIT
description: |-
  streaming blind audio separator
  Takes two or more microphones, live or recorded, and gives one track per talker.
depends:
  - libc6 (>= ${LIBC})
  - libasound2t64 | libasound2 # On armhf, the first does not provide the second.
  - libportaudio2
recommends:
  - ffmpeg
deb:
  triggers:
    activate_noawait: [ldconfig]
contents:
  - src: dist/stage/demix
    dst: /usr/bin/demix
  - src: dist/stage/c/lib/libdemix.so.0
    dst: /usr/lib/${TRIPLET}/libdemix.so.0
    expand: true
  - src: libdemix.so.0
    dst: /usr/lib/${TRIPLET}/libdemix.so
    type: symlink
    file_info: {mode: 0777}
    expand: true
  - src: dist/stage/c/lib/pkgconfig/demix.pc
    dst: /usr/lib/${TRIPLET}/pkgconfig/demix.pc
    expand: true
  - src: dist/stage/c/include/demix.h
    dst: /usr/include/demix.h
  - src: dist/stage/man/*.gz
    dst: /usr/share/man/man1/
  - src: dist/stage/completions/demix.bash
    dst: /usr/share/bash-completion/completions/demix
  - src: dist/stage/completions/demix.zsh
    dst: /usr/share/zsh/vendor-completions/_demix
  - src: dist/stage/completions/demix.fish
    dst: /usr/share/fish/vendor_completions.d/demix.fish
  - src: packaging/demix.service
    dst: /usr/lib/systemd/user/demix.service
  - src: LICENSE
    dst: /usr/share/doc/demix/copyright
  - src: dist/stage/NOTICES
    dst: /usr/share/doc/demix/NOTICES
