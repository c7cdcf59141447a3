"""Puts libdemix in the wheel. Go builds it, unless make dist has done so and set the DEMIX_ variables."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LibraryHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        project = Path(self.root).resolve().parents[1]
        library = os.environ.get("DEMIX_LIBRARY") or build_library(project, Path(self.scratch.name))
        platform = os.environ.get("DEMIX_PLATFORM") or sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        if version == "editable":
            shutil.copy(library, Path(self.root) / "src/demix/libdemix.so")
        else:
            build_data["force_include"][library] = "demix/libdemix.so"
        notices = os.environ.get("DEMIX_NOTICES") or str(project / "NOTICES")
        build_data["extra_metadata"].update({str(project / "LICENSE"): "LICENSE", notices: "NOTICES"})

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


def build_library(project: Path, folder: Path) -> str:
    go = shutil.which("go") or shutil.which("go", path="/usr/local/go/bin")
    if go is None:
        raise RuntimeError("building demix needs Go and a C compiler: install them, or install a wheel from 'make dist'")
    library = str(folder / "libdemix.so")
    command = [
        go,
        "build",
        "-buildmode=c-shared",
        "-buildvcs=false",
        "-trimpath",
        "-ldflags=-s -w",
        "-o",
        library,
        "./bindings/c",
    ]
    subprocess.run(command, cwd=project, env=os.environ | {"CGO_ENABLED": "1"}, check=True)
    return library
