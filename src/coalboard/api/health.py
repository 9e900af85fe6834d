"""Checks the sandbox, programs, model and folders for `doctor`, with no call and no download."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from coalboard.api.store import Store
from coalboard.backends.local.store import DEFAULT_REPO, SMALL_REPO, cached_models
from coalboard.config import Settings
from coalboard.sandbox import find_node, find_toolchains, probe_sandboxes

_IF_MISSING = {
    "node": ("JavaScript and TypeScript are reviewed but not run", "Put node on the PATH."),
    "git": ("--diff and --staged do not work", "Put git on the PATH."),
    "go": ("Go is reviewed but not run", "Install Go from go.dev/dl."),
    "cargo": ("Rust is reviewed but not run", "Install Rust from rustup.rs."),
    "javac": ("Java is reviewed but not run", "Install a JDK (apt install default-jdk)."),
    "mvn": ("JUnit tests of Maven projects are not run", "Install Maven (apt install maven)."),
    "uv": ("a test command cannot use it", "Install uv if your project needs it."),
    "pnpm": ("a test command cannot use it", "Install pnpm if your project needs it."),
}


@dataclass(frozen=True)
class Diagnosis:
    """One line of `coalboard doctor`. An `optional` problem only limits what CoalBoard can do."""

    subject: str
    state: Literal["ok", "optional", "problem"]
    detail: str
    mend: str = ""


def diagnose(settings: Settings) -> list[Diagnosis]:
    """Returns what `doctor` shows about the sandbox, programs, model and project."""
    return [*_sandbox(), *_programs(), *_model(settings), *_project(settings)]


def _sandbox() -> Iterator[Diagnosis]:
    probes = probe_sandboxes()
    if not probes:
        yield Diagnosis("sandbox", "problem", "None for this system.", "Use Linux or macOS.")
    failing: Literal["optional", "problem"] = (
        "optional" if any(probe.works for probe in probes) else "problem"
    )
    for probe in probes:
        state: Literal["ok", "optional", "problem"] = "ok" if probe.works else failing
        yield Diagnosis(f"sandbox: {probe.name}", state, probe.detail, probe.mend)


def _programs() -> Iterator[Diagnosis]:
    found = {"node": find_node(), "git": shutil.which("git")}
    found |= {toolchain.name: toolchain.program for toolchain in find_toolchains()}
    for name, path in found.items():
        loss, mend = _IF_MISSING[name]
        if path:
            yield Diagnosis(name, "ok", str(path))
        else:
            yield Diagnosis(name, "optional", f"Not found: {loss}.", mend)


def _model(settings: Settings) -> Iterator[Diagnosis]:
    if settings.main_model != "local":
        yield Diagnosis("model", "ok", f"{settings.main_model}, as configured. It was not called.")
        return
    cached = cached_models()
    if cached[DEFAULT_REPO]:
        yield Diagnosis("model", "ok", f"{DEFAULT_REPO} is downloaded.")
        return
    weak = f" Only {SMALL_REPO} is, which is too weak to trust." if cached[SMALL_REPO] else ""
    mend = "The first run downloads it. Or name another with --model."
    yield Diagnosis("model", "optional", f"{DEFAULT_REPO} is not downloaded.{weak}", mend)


def _project(settings: Settings) -> Iterator[Diagnosis]:
    folder = Store.of(settings).folder
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if os.access(nearest, os.W_OK):
        yield Diagnosis("runs", "ok", f"Kept in {folder}.")
    else:
        yield Diagnosis("runs", "problem", f"{nearest} is read-only.", "Use --state-dir.")
    for refused in settings.notes:
        yield Diagnosis("configuration", "optional", refused)
