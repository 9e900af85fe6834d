import subprocess
import textwrap

import pytest

from coalboard.workspace import SnapshotOptions, take_snapshot


@pytest.fixture
def project(tmp_path_factory):
    """Makes a real snapshot of the files; with `before`, of a diff from those files."""

    def write(root, files):
        for path, text in files.items():
            if text is None:
                (root / path).unlink()
                continue
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            data = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
            (root / path).write_bytes(data)

    def make(files, before=None):
        root = tmp_path_factory.mktemp("project")
        if before:
            write(root, before)
            git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
            for command in ("init -q", "add .", "commit -qm before"):
                subprocess.run([*git, *command.split()], cwd=root, check=True)
        write(root, files)
        options = SnapshotOptions(cwd=root, diff="HEAD" if before else None)
        return take_snapshot([root], tmp_path_factory.mktemp("run") / "snapshot", options)

    return make
