#!/bin/bash
# Builds the release files in dist: a .deb and a wheel for each Debian architecture that is named, and archives without cgo.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

platforms=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64)

stage=dist/stage
rm -rf dist
mkdir -p $stage/{man,completions}
go build -tags manual -o $stage/demix ./cmd/demix
read -r _ _ version _ < <($stage/demix --version)
$stage/demix manual $stage/man
gzip -9n $stage/man/*.1
for shell in bash zsh fish; do
	$stage/demix completion $shell >$stage/completions/demix.$shell
done
packaging/notices.sh >$stage/NOTICES
python3 -m venv $stage/python

for arch; do
	packaging/deb.sh "$arch" "$version"
done

for platform in "${platforms[@]}"; do
	os=${platform%/*} arch=${platform#*/}
	name=demix_${version}_${os}_$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags '-s -w' -o "$stage/$name/" ./cmd/demix
	cp -r LICENSE $stage/NOTICES README.md docs $stage/completions "$stage/$name"
	if [[ $os == windows ]]; then
		(cd $stage && zip -qr "../$name.zip" "$name")
	else
		cp -r $stage/man "$stage/$name"
		tar -C $stage --owner=0 --group=0 -czf "dist/$name.tar.gz" "$name"
	fi
done

rm -r $stage
(cd dist && sha256sum demix* | tee SHA256SUMS)
