"""Trains the speech, voice and noise models, and writes their weights into the Go packages beside this folder."""

import argparse
import random
from pathlib import Path

import torch

import backend
import export
import noise
import recordings
import speech
import voice


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, help="a folder of audio with an index.tsv, as docs/models.md describes")
    parser.add_argument("work", type=Path, help="a folder for decoded audio and checkpoints, from which a run goes on")
    parser.add_argument("--only", choices=("speech", "voice", "noise"), help="leave the other models as they are")
    parser.add_argument("--demix", type=Path, default="bin/demix", help="the program whose tracks the noise model learns from")
    parser.add_argument("--speech-steps", type=int, default=10500)
    parser.add_argument("--voice-steps", type=int, default=8500)
    parser.add_argument("--noise-scenes", type=int, default=700)
    parser.add_argument("--noise-steps", type=int, default=12000)
    args = parser.parse_args()

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    random.seed(0)
    args.work.mkdir(parents=True, exist_ok=True)
    audio = recordings.load(args.audio, args.work)
    if args.only in (None, "speech"):
        export.write_speech(speech.train(audio, args.speech_steps, args.work))
    if args.only in (None, "voice"):
        network = voice.train(audio, args.voice_steps, args.work)
        export.write_voice(network, backend.fit(network, audio))
    if args.only in (None, "noise"):
        export.write_noise(noise.train(audio, args.demix, args.noise_scenes, args.noise_steps, args.work))


if __name__ == "__main__":
    main()
