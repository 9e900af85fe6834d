"""The hook under the real pre-commit, which uses this environment's CoalBoard."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.workspace.projects import Project

HOOKS = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
OLD_DEFECT = "# A\n\n### Old\n"
ASSETS = {"logo.png": b"\x89PNG\r\n\x1a\n\0\0\0", "package-lock.json": "{}\n"}


@pytest.fixture
def project(tmp_path):
    [hook] = yaml.safe_load(HOOKS.read_text())
    local = {"repo": "local", "hooks": [hook | {"language": "system", "exclude": "^drafts/"}]}
    files = {".pre-commit-config.yaml": yaml.dump({"repos": [local]}), "old.md": OLD_DEFECT}
    return Project(tmp_path / "project").commit(files | {"LICENSE": "Free.\n", "go.md": "# Go\n"})


def pre_commit(project, *arguments):
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PRE_COMMIT_HOME": str(project.root.parent / "cache"),
    }
    done = subprocess.run(
        [sys.executable, "-m", "pre_commit", "run", "coalboard", *arguments],
        cwd=project.root,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout


def staged(project, files):
    project.write(files).git("add", "--", *files)
    return project


def test_a_commit_fails_on_its_new_findings_alone(project):
    for files in (
        ASSETS | {"main.c": "int x;\n"},
        {"old.md": OLD_DEFECT + "\nMore.\n", "drafts/a [1].md": OLD_DEFECT, "LICENSE": "Mine.\n"},
    ):
        code, printed = pre_commit(staged(project, files))
        assert code == 0, printed
    code, printed = pre_commit(staged(project, {"new one.md": OLD_DEFECT}))
    assert (code, "new one.md:3" in printed, "old.md:3" in printed) == (1, True, False)


def test_all_files_and_named_files_are_checked_whole(project):
    code, printed = pre_commit(project.commit(ASSETS | {"drafts/b.md": OLD_DEFECT}), "--all-files")
    assert (code, "old.md:3" in printed, "b.md:3" in printed) == (1, True, False)
    code, printed = pre_commit(project, "--files", "go.md", "LICENSE", *ASSETS)
    assert code == 0, printed


@pytest.mark.parametrize("folder", ["docs", "./docs/", "."])
def test_a_folder_in_the_hooks_arguments_narrows_it_to_that_folder(project, folder):
    config = yaml.safe_load((project.root / ".pre-commit-config.yaml").read_text())
    config["repos"][0]["hooks"][0]["args"] = [folder]
    pages = {"docs/a.md": OLD_DEFECT, "docs-old/b.md": OLD_DEFECT}
    project.commit(pages | {".pre-commit-config.yaml": yaml.dump(config)})
    code, printed = pre_commit(project, "--all-files")
    assert (code, "a.md:3" in printed, "b.md:3" in printed) == (1, True, folder == ".")


def test_a_commit_that_only_deletes_a_file_is_audited(project):
    project.commit({"index.md": "# Index\n\n[Go](go.md)\n"}).git("rm", "-q", "go.md")
    assert "go.md" in pre_commit(project, "--verbose")[1]


def test_a_range_of_commits_is_checked(project):
    project.commit({"old.md": OLD_DEFECT + "\nMore.\n", "new.md": OLD_DEFECT})
    code, printed = pre_commit(project, "--from-ref", "HEAD~", "--to-ref", "HEAD")
    assert (code, "new.md:3" in printed, "old.md:3" in printed) == (1, True, False)
