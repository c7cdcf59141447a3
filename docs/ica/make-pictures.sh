#!/bin/sh
# Redraws the pictures of docs/ica.md, and prints the tables that it quotes.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

go run ../../cmd/demix/internal/icaexamples "$work"
go build -o "$work/demix" ../../cmd/demix
"$work/demix" ica "$work/uniform.csv" -o "$work/uniform"
"$work/demix" ica "$work/waves.csv" -o "$work/waves"
"$work/demix" ica "$work/eeg.csv" -o "$work/eeg" --remove artifact
for picture in uniform/scatter waves/channels waves/components eeg/components eeg/cleaned; do
	cp "$work/$picture.png" "$(echo "$picture" | tr / -).png"
done
