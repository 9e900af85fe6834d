"""Each job has its own view of the tree, the build cache and the installed packages."""

import os

import pytest

from coalboard.domain.execution import Job, Tree
from coalboard.workspace.environment import find_package_folders
from tests.sandbox.rig import python

LISTING = "find . -printf '%p %y %m %l\\n' | sort; find . -type f | sort | xargs cat"
CHANGES = [
    "open('a', 'w').write('X')",
    "old = os.stat('a'); open('a', 'w').write('X'); os.utime('a', ns=(0, old.st_mtime_ns))",
    "f = open('a', 'r+b'); m = mmap.mmap(f.fileno(), 1); m[0] += 1",
    "os.link('a', 'hard'); open('hard', 'w').write('X')",
    "os.chmod('a', 0); os.chmod('d/e', 0); os.chmod('.', 0o500)",
    "shutil.rmtree('d'); os.mkdir('d'); open('d/new', 'w'); os.mkfifo('pipe')",
    "shutil.rmtree('d'); os.symlink(TREE + '/d', 'd')",
    "os.rename('a', 't'); os.rename('d/b', 'a'); os.rename('t', 'd/b')",
    "os.unlink('link'); os.symlink('d', 'link')",
]


def test_no_job_changes_the_tree_or_what_a_later_job_sees(folders):
    root = folders.folder({"a": "1", "d/b": "2", "d/e/c": "3"})
    (root / "link").symlink_to("a")
    live = folders.folder({}) / "live"
    os.link(root / "a", live)
    before = live.stat()
    looking = Job("shell", LISTING, tree=Tree(root))
    first = folders.output(looking)
    assert first.endswith("123")
    for change in CHANGES:
        source = f"import mmap, os, shutil\nTREE = {str(root)!r}\n{change}"
        folders.output(python(source, tree=Tree(root), files={"d/e/c": None, "x/y": "laid"}))
        assert folders.output(looking) == first, change
    assert (live.read_text(), live.stat().st_ctime_ns) == ("1", before.st_ctime_ns)


def test_a_file_that_a_job_leaves_alone_is_not_copied_again(folders):
    root = folders.folder({"kept": "1", "laid": "2"})
    source = "import os; print(os.stat('kept').st_ctime_ns, os.path.realpath('kept'))"
    job = python(source, tree=Tree(root), files={"laid": "new"})
    first = folders.output(job)
    assert first.endswith(" kept")
    assert folders.output(job) == first
    if folders.setting.kind == "bubblewrap" and folders.setting.overlays:
        kernel = tuple(map(int, os.uname().release.split(".")[:2]))
        assert kernel < (6, 6) or first == f"{(root / 'kept').stat().st_ctime_ns} kept"


def test_a_tree_of_another_group_is_writable(folders):
    if os.getuid():
        pytest.skip("only root can give a folder to another group")
    root = folders.folder({"d/a": "old"})
    os.chown(root / "d", -1, 12345)
    assert folders.output(Job("shell", "cat d/a", {"d/a": "new"}, tree=Tree(root))) == "new"


def test_a_warm_up_runs_once_on_the_unchanged_tree_and_no_job_changes_its_cache(folders):
    tree = Tree(folders.folder({"source": "unchanged"}))
    warm_up = 'mkdir -p "$XDG_CACHE_HOME/d"; (cat source; date +" %N") > "$XDG_CACHE_HOME/d/built"'
    source = 'cd "$XDG_CACHE_HOME" && cat d/* && echo spoilt | tee d/built > d/more'
    job = Job("shell", source, {"source": "laid"}, tree=tree, warm_up=warm_up)
    first = folders.output(job)
    assert first.startswith("unchanged ")
    assert folders.output(job) == first
    assert not folders.run(Job("shell", source, tree=tree)).succeeded
    assert folders.run(Job("shell", source, tree=tree, warm_up="false")).exit_code > 0


@pytest.mark.node
@pytest.mark.parametrize("read_only", [False, True])
def test_a_workspace_imports_its_siblings_from_the_job_and_not_the_live_project(box, read_only):
    project = {
        "package.json": "{}",
        "packages/app/package.json": "{}",
        "packages/app/main.js": "console.log(require('@shop/lib'), require('pad'), require('top'))",
        "packages/lib/package.json": "{}",
        "packages/lib/index.js": "module.exports = 'snapshot'",
    }
    store = "node_modules/.pnpm"
    live = box.folder(
        project
        | {
            "packages/lib/index.js": "module.exports = 'live'",
            "node_modules/top/index.js": "module.exports = 'top'",
            f"{store}/pad@1/node_modules/pad/index.js": "module.exports = require('inner')",
            f"{store}/inner@1/node_modules/inner/index.js": "module.exports = 'inner'",
            "packages/app/node_modules/.vite/stale": "",
        }
    )
    for link, target in {
        "packages/app/node_modules/@shop/lib": "../../../lib",
        "packages/app/node_modules/pad": f"../../../{store}/pad@1/node_modules/pad",
        f"{store}/pad@1/node_modules/inner": "../../inner@1/node_modules/inner",
    }.items():
        (live / link).parent.mkdir(exist_ok=True)
        (live / link).symlink_to(target)
    folders = find_package_folders(live, project)
    tree = Tree(box.folder(project), origin=live, package_folders=folders)
    source = "cd packages/app; mkdir node_modules/.vite ../../node_modules/.cache && node main.js"
    assert box.output(Job("shell", source, tree=tree, read_only=read_only)) == "snapshot inner top"
    laid = {"packages/lib/index.js": "module.exports = 'laid'"}
    assert box.output(Job("shell", source, laid, tree=tree)) == "laid inner top"
    assert box.allowed(["open('node_modules/top/index.js', 'w')"], tree=tree) == []
