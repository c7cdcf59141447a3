#!/bin/bash
# Builds the release files in dist: a .deb for this machine, and archives without cgo for others.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.46.3
platforms=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64)
build() { go build -trimpath -ldflags '-s -w' "$@" ./cmd/demix; }

stage=dist/stage
rm -rf dist
mkdir -p $stage/{man,completions}
CGO_ENABLED=1 build -tags portaudio -o $stage/demix
read -r _ _ version _ < <($stage/demix --version)
go run -tags manual ./cmd/demix manual $stage/man
gzip -9n $stage/man/*.1
for shell in bash zsh fish; do
	$stage/demix completion $shell >$stage/completions/demix.$shell
done

# The licences of the modules in the program ask to travel with it.
{
	echo "std $(go env GOROOT)"
	go list -deps -tags portaudio -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/demix
} | sort -u | while read -r module folder; do
	printf '\n== %s\n\n' "$module"
	find "$folder/" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
done >$stage/NOTICES

# The program may need the C library that it was linked against.
read -r _ libc < <(getconf GNU_LIBC_VERSION)
VERSION=$version ARCH=$(go env GOARCH) LIBC=$libc go run $nfpm package -f packaging/nfpm.yaml -p deb -t dist

for platform in "${platforms[@]}"; do
	os=${platform%/*} arch=${platform#*/}
	name=demix_${version}_${os}_$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch build -o "$stage/$name/"
	cp -r LICENSE $stage/NOTICES README.md docs $stage/completions "$stage/$name"
	if [[ $os == windows ]]; then
		(cd $stage && zip -qr "../$name.zip" "$name")
	else
		cp -r $stage/man "$stage/$name"
		tar -C $stage --owner=0 --group=0 -czf "dist/$name.tar.gz" "$name"
	fi
done

rm -r $stage
(cd dist && sha256sum demix_* | tee SHA256SUMS)
