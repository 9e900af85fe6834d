"""Chooses the modules that a worker imports before it forks."""

import contextlib
import importlib.util
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

from coalboard.domain.execution import Job
from coalboard.sandbox.jobs import is_forked

COMMON = (
    *("ast", "asyncio", "bisect", "collections", "copy", "dataclasses", "datetime", "decimal"),
    *("fractions", "functools", "hashlib", "heapq", "inspect", "itertools", "json", "math"),
    *("operator", "pickle", "re", "statistics", "string", "tempfile", "textwrap", "typing"),
)
_NUMPY = ("numpy", "numpy.random")
# The modules to preload for each import. They slow every fork, so each set has its own workers.
_HEAVY = {
    "sympy": (*_NUMPY, "sympy", "sympy.tensor.tensor", "sympy.combinatorics"),
    "hypothesis": ("hypothesis", "hypothesis.strategies"),
    "numpy": _NUMPY,
}
_TEXT_STRATEGY = re.compile(r"\b(text|characters|from_regex|from_type)\(")
_compiling = threading.Lock()


def preload_for(job: Job) -> tuple[str, ...]:
    """Returns the modules to import for the job: the common ones, and any heavy one it names."""
    if is_forked(job):
        texts = [job.source, job.stdin, *filter(None, job.files.values())]
        for word, modules in _HEAVY.items():
            imported = rf"(import [\w, ]{{0,80}}|from +){word}\b"
            if any(word in text and re.search(imported, text) for text in texts):
                draws_text = word == "hypothesis" and any(map(_TEXT_STRATEGY.search, texts))
                return (*COMMON, *modules, *([".text_tables"] if draws_text else []))
    return COMMON


def write_bytecode(modules: tuple[str, ...]) -> None:
    """Imports our own libraries once outside the sandbox, where their bytecode can be saved.

    Some installers compile nothing, and a confined worker would compile them at every start.
    """
    for package in _HEAVY.keys() & modules:
        spec = importlib.util.find_spec(package)
        if not (spec and spec.origin and os.access(Path(spec.origin).parent, os.W_OK)):
            continue
        with _compiling:
            if not Path(importlib.util.cache_from_source(spec.origin)).exists():
                command = [sys.executable, "-I", "-c", f"import {', '.join(_HEAVY[package])}"]
                with contextlib.suppress(OSError, subprocess.SubprocessError):
                    subprocess.run(command, input=b"", capture_output=True, timeout=120)
