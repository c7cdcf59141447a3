#!/bin/sh
# Builds libdemix for Linux in a folder, as it is installed: lib, lib/pkgconfig and include. GOARCH and CC choose a target.
set -eu
mkdir -p "$1/lib/pkgconfig" "$1/include"
root=$(cd "$1" && pwd)
cd "$(dirname "$0")"

# Go's runtime cannot be unloaded, hence nodelete.
CGO_ENABLED=1 go build -buildmode=c-shared -ldflags '-s -w -extldflags=-Wl,-soname,libdemix.so.0,-z,nodelete' -o "$root/lib/libdemix.so.0" .
rm -f "$root/lib/libdemix.so.h" # cgo's own header.
ln -sf libdemix.so.0 "$root/lib/libdemix.so"
cp demix.h "$root/include"
cat >"$root/lib/pkgconfig/demix.pc" <<EOF
prefix=${PREFIX:-$root}
libdir=\${prefix}/${LIBDIR:-lib}
includedir=\${prefix}/include

Name: demix
Description: Streaming blind audio separator
Version: $(sed -n 's/^const release = "\(.*\)"/\1/p' ../../cmd/demix/version.go)
Libs: -L\${libdir} -ldemix
Cflags: -I\${includedir}
EOF
