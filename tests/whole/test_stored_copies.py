"""What a run stores in the project must not disturb the project's own tools."""

import json
import shutil
import subprocess

import coalboard
from tests.audit.projects import accuse
from tests.runners.test_projects import ROTATION
from tests.support.projects import NODE_MODULES, SAMPLES, needs_node_tools
from tests.support.providers import FakeProvider
from tests.support.scripts import reviewed, using


@needs_node_tools
def test_jest_finds_no_test_in_a_snapshot(tmp_path):
    project = shutil.copytree(SAMPLES / "sessions-jest", tmp_path / "project")
    coalboard.audit("src", gates_only=True, root=project)
    assert list((project / ".coalboard").rglob("store.test.js"))
    command = [NODE_MODULES / ".bin/jest", "--listTests", "--cacheDirectory", tmp_path / "cache"]
    listed = subprocess.run(command, cwd=project, capture_output=True, text=True, check=True)
    assert listed.stdout.split() == [str(project / "test/store.test.js")]


@needs_node_tools
def test_jest_is_green_after_a_fix_is_applied(tmp_path):
    project = shutil.copytree(SAMPLES / "sessions-jest", tmp_path / "project")
    shutil.copytree(NODE_MODULES, project / "node_modules", symlinks=True)
    fix = (SAMPLES / "sessions-jest.patch").read_text()
    found = accuse("src/store.js", "this.login(freshToken, user);", ROTATION.source, fix)
    with FakeProvider(lambda _: found + reviewed("src/store.js")) as server:
        ruling = coalboard.audit("src/store.js", fix=True, **using(server, project))
    written = coalboard.apply(ruling.run, root=project, yes=True)
    [added] = set(written) - {"src/store.js"}
    command = ["node_modules/.bin/jest", "--json", "-i", "--cacheDirectory", tmp_path / "cache"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert done.returncode == 0 and "haste" not in done.stderr, done.stderr
    collected = {each["name"] for each in json.loads(done.stdout)["testResults"]}
    assert collected == {str(project / "test/store.test.js"), str(project / added)}
