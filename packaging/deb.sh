#!/bin/bash
# Builds and tries a .deb with sound devices for one Debian architecture, and its wheel. dist.sh has staged the other files.
set -euo pipefail
cd "$(dirname "$0")/.."

arch=$1 version=$2
nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.46.3
program=$PWD/dist/stage/demix
library=dist/stage/c
build() {
	CGO_ENABLED=1 go build -trimpath -ldflags '-s -w' -tags portaudio -o "$program" ./cmd/demix
	CGO_LDFLAGS='' GOFLAGS=-trimpath PREFIX=/usr LIBDIR=lib/$triplet bindings/c/build.sh $library
}

if [[ $arch == "$(dpkg --print-architecture)" ]]; then
	triplet=$(gcc -print-multiarch)
	build
	run=("$program")
else
	case $arch in
	amd64) goarch=amd64 triplet=x86_64-linux-gnu ;;
	arm64) goarch=arm64 triplet=aarch64-linux-gnu ;;
	armhf) goarch=arm triplet=arm-linux-gnueabihf ;;
	*) echo "Cannot build for $arch: choose amd64, arm64 or armhf." >&2 && exit 1 ;;
	esac
	packaging/need.sh "gcc-${triplet//_/-}" "libc6-dev-$arch-cross" qemu-user

	# An apt with a state of its own fetches the target's libraries, so this machine gains no foreign architecture.
	root=$PWD/dist/stage/$arch
	mkdir -p "$root"/apt/{lists,archives}/partial
	apt=(apt-get -qq -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o "APT::Sandbox::User=$(id -un)"
		-o "Dir::State=$root/apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$root/apt" -o Debug::NoLocking=1)
	"${apt[@]}" update || true # One unreachable source fails the update, but seldom the download.
	"${apt[@]}" install -y --download-only --no-install-recommends portaudio19-dev
	for package in "$root"/apt/archives/*.deb; do
		dpkg-deb -x "$package" "$root"
	done

	GOARCH=$goarch GOARM=7 CC=$triplet-gcc PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/$triplet/pkgconfig \
		CGO_LDFLAGS="-Wl,-rpath-link,$root/usr/lib/$triplet:$root/lib/$triplet" build
	run=("qemu-${triplet%%-*}" -L "$root" "$program")
fi

"${run[@]}" --version
"${run[@]}" demo -o "dist/stage/demo-$arch" | grep ^Mean

# The program may need the C library that it was linked against, which is this release's on any architecture.
read -r _ libc < <(getconf GNU_LIBC_VERSION)
VERSION=$version ARCH=$arch LIBC=$libc TRIPLET=$triplet go run $nfpm package -f packaging/nfpm.yaml -p deb -t dist

# A wheel's tag has the newest C library whose symbols it uses.
glibc=$(readelf -V $library/lib/libdemix.so.0 | sed -n 's/.*Name: GLIBC_2\.\([0-9]*\).*/\1/p' | sort -n | tail -1)
machine=${triplet%%-*}
[[ $machine != arm ]] || machine=armv7l
DEMIX_LIBRARY=$PWD/$library/lib/libdemix.so.0 DEMIX_NOTICES=$PWD/dist/stage/NOTICES DEMIX_PLATFORM=manylinux_2_${glibc}_$machine \
	dist/stage/python/bin/pip wheel -q --no-deps -w dist bindings/python/
