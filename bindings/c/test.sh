#!/bin/bash
# Runs the manual's example, and wrong calls, under the address sanitiser. It needs 'make build library'.
set -euo pipefail
cd "$(dirname "$0")/../.."
export PKG_CONFIG_PATH=$PWD/bin/c/lib/pkgconfig LD_LIBRARY_PATH=$PWD/bin/c/lib
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

read -ra flags < <(pkg-config --cflags --libs demix)
compile() { cc -std=gnu11 -g -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all -pthread "$1" "${flags[@]}" -o "$2"; }

compile bindings/c/testdata/misuse.c "$work/misuse"
"$work/misuse"

# shellcheck disable=SC2016 # The backticks are Markdown's.
sed -n '/^```c$/,/^```$/{/^```/!p}' docs/c.md >"$work/example.c"
compile "$work/example.c" "$work/example"
bin/demix mix testdata/voices/[12].flac -o "$work/scene" --mics 4 --spacing 0.045 --angles 40,200 &>/dev/null
sox "$work/scene/mix.wav" -t f32 "$work/mix.f32" trim 0 10
"$work/example" <"$work/mix.f32" >"$work/tracks.f32" 2>"$work/log" || { cat "$work/log" && exit 1; }

# Microphone 1 of a ReSpeaker is at 180 degrees, so the talkers are at 220 and 20.
grep -qE 'at (21[7-9]|22[0-3]) degrees' "$work/log"
grep -qE 'at (1[7-9]|2[0-3]) degrees' "$work/log"

# The command takes the latency out of its tracks.
bin/demix replay "$work/mix.f32" --raw f32le --rate 16000 --mics 4 --sources 2 -o - >"$work/want.f32" 2>/dev/null
latency=$((160 * 2 * 4))
cmp -i $latency:0 -n $(($(stat -c %s "$work/want.f32") - latency)) "$work/tracks.f32" "$work/want.f32"

# With one microphone, the example's two tracks are the voices and the noise.
sed -i 's/MICS = 4/MICS = 1/; s/"sources=2", "geometry=respeaker-usb"/"denoise=12", "background"/' "$work/example.c"
compile "$work/example.c" "$work/example"
sox "$work/scene/mix.wav" -t f32 "$work/mono.f32" remix 1 trim 0 3
"$work/example" <"$work/mono.f32" >"$work/tracks.f32"
bin/demix replay "$work/mono.f32" --raw f32le --rate 16000 --mics 1 --denoise=12 -o "$work/out" 2>/dev/null
for file in track-1 background; do tail -c "$(stat -c %s "$work/mono.f32")" "$work/out/$file.wav" | od -An -v -tx4 -w4 >"$work/$file"; done
cmp <(od -An -v -tx4 -w8 -j $latency "$work/tracks.f32") <(paste -d '' "$work/track-1" "$work/background" | head -n -160)
echo "ok  	bindings/c"
