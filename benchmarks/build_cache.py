"""The CPU time of a second reproduction in a Go or Rust project, beside that of a cold build.

    python benchmarks/build_cache.py [--sandbox landlock] [--language go]

The cold build is the same job with no warm-up. The third figure is for a reproduction on a
changed source file, as when a fix is tried. Exits with 1 if a second reproduction takes more
than a third of the cold build.
"""

import argparse
import contextlib
import sys
from dataclasses import replace
from pathlib import Path

from coalboard.domain.execution import Sandbox, Tree
from coalboard.domain.replies import Code
from coalboard.runners import ProjectFiles, TestRunner
from coalboard.runners.cargo import CargoTest
from coalboard.runners.go import GoTest
from coalboard.sandbox import open_sandbox

PROJECTS = Path(__file__).parents[1] / "tests/projects"
GO_TEST = 'import "testing"\nfunc TestIt(t *testing.T) { Allocate(NUMBER, []int64{1}) }'
RUST_TEST = "#[test] fn it() { assert!(booking::Span::new(0, NUMBER).is_some()); }"
CASES = {
    "go": (GoTest(), "ledger-go", "money/money.go", GO_TEST),
    "rust": (CargoTest(), "booking-rust", "src/slots.rs", RUST_TEST),
}


def cpu_seconds(
    sandbox: Sandbox, runner: TestRunner, project: ProjectFiles, test: Code, *, cold: bool = False
) -> float:
    job = runner.job(project, test)
    execution = sandbox.execute(replace(job, warm_up="") if cold else job)
    if (result := runner.read(execution)).outcome != "passed":
        raise SystemExit(f"{result.summary}\n{result.output}")
    return execution.cpu_seconds


def measure(sandbox: Sandbox, language: str) -> bool:
    runner, name, subject, source = CASES[language]
    folder = PROJECTS / name
    paths = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    project = ProjectFiles(
        Tree(folder), paths, lambda path: (folder / path).read_text(), {}, subject
    )
    first, second = (Code(language, source.replace("NUMBER", number)) for number in "12")
    cold = cpu_seconds(sandbox, runner, project, first, cold=True)
    cpu_seconds(sandbox, runner, project, first)
    warm = cpu_seconds(sandbox, runner, project, second)
    changed = project.changed({subject: f"\n{project.read(subject)}"})
    fixed = cpu_seconds(sandbox, runner, changed, second)
    print(f"{language}: cold {cold:.2f} s, second {warm:.2f} s ({warm / cold:.0%})", end="")
    print(f", with a changed source {fixed:.2f} s")
    return warm <= cold / 3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", "--rung", default="auto")
    parser.add_argument("--language", choices=CASES)
    options = parser.parse_args()
    with contextlib.closing(open_sandbox(options.sandbox)) as sandbox:
        languages = [options.language] if options.language else CASES
        met = [measure(sandbox, language) for language in languages]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
