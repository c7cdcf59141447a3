version: "2"

run:
  build-tags: [portaudio, manual]

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - mirror
    - nilerr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    # Imports point down the table in docs/architecture.md. These are the steps that the compiler cannot guard. Tests are free.
    depguard:
      rules:
        bench:
          files: ["!$test", "!${base-path}/{cmd,bench}/**"]
          deny:
            - {pkg: github.com/demix-audio/demix/bench, desc: it measures the layers below it}
        stream:
          files: ["!$test", "!${base-path}/{cmd,bench,bindings,internal/job,stream}/**"]
          deny:
            - {pkg: github.com/demix-audio/demix/stream$, desc: engines see only stream/engine}
        contract:
          files: ["!$test", "!${base-path}/{cmd,bench,internal/job,stream,ica}/**"]
          deny:
            - {pkg: github.com/demix-audio/demix/stream/engine, desc: it is for stream and the engines}
        engines:
          files: ["!$test", "!${base-path}/{cmd,bench,internal/job,ica}/**"]
          deny:
            - {pkg: github.com/demix-audio/demix/ica, desc: stream and what lies below it import no engine}
        files:
          files: ["!$test", "${base-path}/internal/{dsp,kernel,conduit}/**", "${base-path}/ringbuffer/**", "${base-path}/audio/{audio,format}.go"]
          deny:
            - {pkg: github.com/demix-audio/demix/audio/, desc: signal processing sees only blocks}
            - {pkg: github.com/demix-audio/demix/internal/system, desc: signal processing sees only blocks}
        dsp:
          files: ["!$test", "${base-path}/internal/{kernel,conduit}/**", "${base-path}/ringbuffer/**", "${base-path}/audio/{audio,format}.go"]
          deny:
            - {pkg: github.com/demix-audio/demix/internal/dsp, desc: it is built on these}
        internal:
          files: ["!$test", "${base-path}/ringbuffer/**", "${base-path}/audio/{audio,format}.go"]
          deny:
            - {pkg: github.com/demix-audio/demix/internal, desc: these are the lowest layer}
        devices:
          files: ["${base-path}/cmd/demix/internal/ui/**", "${base-path}/{bindings,internal/job}/**"]
          deny:
            - {pkg: github.com/demix-audio/demix/audio/device, desc: displays and bindings see plain values}
        fixtures:
          files: ["!$test", "!${base-path}/{cmd/demix/internal/icaexamples,internal/fixture}/**"]
          deny:
            - {pkg: github.com/demix-audio/demix/internal/fixture, desc: it is for tests}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: audio/device/alsa, text: dupSubExpr} # It is in the code that cgo generates.

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
