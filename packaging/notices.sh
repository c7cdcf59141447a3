#!/bin/bash
# Prints the licences that must travel with the program, on any system. It fails on one that is unknown.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
GOBIN=$work go install github.com/google/go-licenses/v2@v2.0.1

# freetype's LICENSE only points to the two texts that it offers, so go-licenses cannot classify it.
freetype=github.com/golang/freetype
keep() { mkdir -p "$work/all/$1" && cp -rf --no-preserve=mode "${@:2}" "$work/all/$1"; }
keep go "$(go env GOROOT)/LICENSE"
keep $freetype "$(go list -m -f '{{.Dir}}' $freetype)/LICENSE"

for os in linux darwin windows; do
	export GOOS=$os GOFLAGS=-tags=portaudio
	"$work/go-licenses" save ./cmd/demix --save_path "$work/$os" --ignore "$(go list -m)" --ignore $freetype 2>"$work/log" ||
		{ cat "$work/log" >&2 && exit 1; }
	keep . "$work/$os"/*

	# It takes one licence for each package. Modules keep those of fonts and borrowed code beside that.
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/demix | sort -u |
		while read -r module folder; do
			find "$folder" -mindepth 1 -maxdepth 1 \( -iname '*licen[cs]es' -o -iname 'licen[cs]e-*' \) |
				while read -r more; do keep "$module" "$more"; done
		done
done

echo "demix contains the works below. It is based in part on the work of the FreeType Team, under the FreeType License."
printf '\n== The recordings behind the models\n\n'
cat NOTICES
cd "$work/all"
find . -type f -printf '%P\n' | LC_ALL=C sort | while read -r file; do
	printf '\n== %s\n\n' "$file"
	cat "$file"
done
