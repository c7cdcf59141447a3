#!/bin/bash
# Speaks voices/N.txt, one phrase a line, into voices/N.flac. Needs espeak-ng, sox and flac.
set -euo pipefail
cd "$(dirname "$0")/voices"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Each phrase takes the next entry of these, so that pitch, pace and pauses keep changing and no
# two voices keep step.
pitch_changes=(0 9 -6 4 -9 12 -3)
pace_changes=(0 -12 8 15 -6)
pause_seconds=(0.25 0.5 0.15 0.4 0.7 0.2)

# speak NUMBER VOICE PITCH WORDS_PER_MINUTE
speak() {
	local turn=$(($1 * 2)) phrases=() phrase
	while read -r phrase; do
		turn=$((turn + 1))
		espeak-ng -v "$2" -a 50 -p $(($3 + pitch_changes[turn % 7])) -s $(($4 + pace_changes[turn % 5])) \
			-z -m -w "$work/spoken.wav" "<prosody range='x-high'>$phrase</prosody>"
		sox -R "$work/spoken.wav" "$work/$turn.wav" pad 0 "${pause_seconds[turn % 6]}"
		phrases+=("$work/$turn.wav")
	done <"$1.txt"
	sox -R -D "${phrases[@]}" -b 16 "$work/voice.wav" highpass 60 rate -v 16000 norm -3
	flac --silent --force --best --no-padding --no-seektable -o "$1.flac" "$work/voice.wav"
}

speak 1 en-us+f3 55 170
speak 2 en-gb+m3 40 165
speak 3 en-gb-scotland+f2 75 160
speak 4 en-gb-x-rp+m1 55 165
