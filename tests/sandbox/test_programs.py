"""What honest programs can count on."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from coalboard.domain.execution import Job, Tree
from tests.sandbox.rig import SYSTEM_PYTHON, python

ECHOES = {
    "python": "import os, sys\ntext = sys.stdin.read()\nprint(text)\nsys.stderr.write('e')\n"
    "report = os.fdopen(3, 'w')\nreport.write(open('a/b').read())\nsys.exit(7)",
    "javascript": "const fs = require('fs'); console.log(fs.readFileSync(0, 'utf8'));"
    "fs.writeSync(2, 'e'); fs.writeSync(3, fs.readFileSync('a/b')); process.exitCode = 7;",
    "shell": "cat; echo; printf e >&2; cat a/b >&3; exit 7",
}


@pytest.mark.parametrize(
    "language", ["python", pytest.param("javascript", marks=pytest.mark.node), "shell"]
)
def test_streams_files_and_exit_code(rig, language):
    text = "é" * 200_000
    result = rig.run(Job(language, ECHOES[language], files={"a/b": "ü"}, stdin=text))
    assert (result.end, result.exit_code, result.stderr, result.report) == ("exited", 7, "e", "ü")
    assert result.stdout == text + "\n"


def test_concurrency_and_temporary_files(rig):
    job = python("""
        import asyncio, atexit, os, subprocess, sys, tempfile, threading, time
        atexit.register(print, "atexit")
        print(asyncio.run(asyncio.to_thread(str, "asyncio")))
        print(subprocess.check_output([sys.executable, "-Sc", "print('child')"], text=True), end="")
        with tempfile.TemporaryDirectory() as folder:
            open(f"{folder}/f", "w").close()
        reader, writer = os.pipe()
        if not os.fork():
            os.write(writer, b"fork"); os._exit(0)
        print(os.read(reader, 9).decode())
        threading.Thread(target=lambda: (time.sleep(0.02), print("thread"))).start()
    """)
    assert rig.output(job).split() == ["asyncio", "child", "fork", "thread", "atexit"]


def test_libraries(box):
    job = python("""
        import hypothesis, numpy, sympy, zoneinfo
        found = hypothesis.find(hypothesis.strategies.integers(), lambda n: n > 4)
        print(found, numpy.arange(4).sum(), sympy.sqrt(8), zoneinfo.ZoneInfo("Asia/Tokyo"))
    """)
    assert box.output(job) == "5 6 2*sqrt(2) Asia/Tokyo"


def test_the_same_job_gives_the_same_output(rig):
    source = "import os, random, lib\nprint({*'abcdefgh'}, random.random(), os.getcwd())\nlib.f()"
    job = python(source, files={"src/lib.py": "def f():\n    raise ValueError(__file__)\n"})
    results = rig.run_all(*[job] * 12)
    assert len({(result.stdout, result.stderr) for result in results}) == 1
    assert results[0].stdout.endswith(" .\n")
    # Newer Pythons underline the failing expression.
    assert [line for line in results[0].stderr.splitlines()[1:] if line.strip(" ~^")] == [
        '  File "<program>", line 3, in <module>',
        "    lib.f()",
        '  File "src/lib.py", line 2, in f',
        "    raise ValueError(__file__)",
        "ValueError: src/lib.py",
    ]


@pytest.mark.parametrize("source", ["print(1 is 1)", "def", "\0", "print('\ud800')", "(" * 999])
def test_a_source_that_repeats_behaves_as_it_did_first(box, source):
    results = [box.run(Job("python", source)) for _ in range(3)]
    assert len({(result.end, result.exit_code, result.stderr) for result in results}) == 1
    assert results[0].end == "exited"
    assert results[0].stderr


def test_files_lie_over_a_copy_of_the_tree(box):
    root = box.folder({"kept": "1", "changed": "2", "gone": "3", "statistics.py": "own = True"})
    (root / "changed").chmod(0o444)
    source = (
        "import os, statistics; print(sorted(os.listdir()), open('changed').read(), statistics.own)"
    )
    job = python(source, tree=Tree(root), files={"changed": "new", "gone": None})
    assert box.output(job) == "['changed', 'kept', 'statistics.py'] new True"
    assert [(root / name).read_text() for name in ("changed", "gone")] == ["2", "3"]


def test_a_read_only_job_runs_in_the_tree_itself(box):
    root = box.folder({"file": ""})
    job = python("import os; print(os.stat('file').st_ino)", tree=Tree(root), read_only=True)
    assert box.output(job) == str((root / "file").stat().st_ino)


@pytest.mark.node
def test_a_tree_with_an_awkward_name(box):
    name = "é (a:b)"
    root = box.folder({f"{name}/a.py": "", f"{name}/a.mjs": "console.log(import.meta.url)"})
    where = {"tree": Tree(root / name), "read_only": True}
    assert box.output(python("import a; print(a.__file__)", **where)) == "a.py"
    assert box.output(Job("javascript", "import './a.mjs'", **where)) == "a.mjs"


def test_a_projects_own_environment(box):
    live = box.folder({"src/app.py": "where = 'live'", ".env": "private"})
    base = SYSTEM_PYTHON if Path(SYSTEM_PYTHON).exists() else sys.executable
    subprocess.run([base, "-m", "venv", "--without-pip", live / ".venv"], check=True)
    (packages,) = live.glob(".venv/lib/*/site-packages")
    (packages / "dependency.py").write_text("version = 2")
    (packages / "editable.pth").write_text(f"{live}/src\n")
    tree = Tree(
        box.folder({"src/app.py": "where = 'copy'"}), python=live / "src/../.venv/bin/python"
    )
    code = "import app, dependency, sys; print(app.where, dependency.version, sys.prefix)"
    for job in (
        python(code, tree=tree, read_only=True),
        Job("shell", f'python -c "{code}"', tree=tree),
    ):
        assert box.output(job) == f"copy 2 {live}/.venv"
    attempts = [f"open('{live}/.env')", f"open('{live}/src/app.py')", f"open('{packages}/x', 'w')"]
    assert box.allowed(attempts, tree=tree) == []


def test_an_editable_install_is_taken_from_the_copy(box):
    sources = {"packages/a/src/first.py": "", "lib/second/__init__.py": ""}
    live = box.folder(sources)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", live / "venv"], check=True)
    (packages,) = live.glob("venv/lib/*/site-packages")
    (packages / "first.pth").write_text(f"{live}/packages/a/src\n")
    (packages / "__editable___second_finder.py").write_text(repr({"second": f"{live}/lib/second"}))
    tree = Tree(box.folder(sources), python=live / "venv/bin/python")
    command = "venv/bin/python -c 'import first, second; print(first.__file__, second.__file__)'"
    assert box.output(Job("shell", command, tree=tree)).split() == list(sources)


def test_a_false_environment_opens_nothing(box):
    private = box.folder({"bin/key": "private", "lib/key": "private"})
    live = box.folder({"env/pyvenv.cfg": f"home = {private}/bin", "env/bin/python": "#!/bin/sh\n"})
    (live / "env/lib").symlink_to(private / "lib")
    (live / "node_modules").symlink_to(private)
    tree = Tree(box.folder({}), live / "env/bin/python", live / "node_modules")
    result = box.run(Job("shell", f"cat {private}/bin/key {private}/lib/key", tree=tree))
    assert (result.end, result.exit_code, result.stdout) == ("exited", 1, "")


def test_python_test_commands(box):
    test = "import unittest, app\nclass T(unittest.TestCase):\n def test(self): assert app.x == 1\n"
    tree = Tree(box.folder({"src/app.py": "x = 1", "test_app.py": test}))
    command = "python -m unittest 2>&1 | tail -1; PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"
    output = box.output(Job("shell", command, tree=tree))
    assert output.startswith("OK")
    assert "1 passed" in output


@pytest.fixture
def node_project(box):
    installed = box.folder(
        {
            "node_modules/pad/index.js": "exports.pad = 3",
            "node_modules/.bin/lint": "#!/bin/sh\necho linted",
        }
    )
    files = {
        "x.js": "exports.x = require('pad').pad",
        "y.mjs": "export { pad as y } from 'pad'",
        "a.test.mjs": "import test from 'node:test'; import './y.mjs'; test('a', () => {})",
        "package.json": json.dumps({"scripts": {"test": "lint && node --test"}}),
    }
    return Tree(box.folder(files), node_modules=installed / "node_modules")


@pytest.mark.node
@pytest.mark.parametrize("read_only", [False, True])
def test_javascript_modules(box, node_project, read_only):
    sources = [
        "import('./y.mjs').then(({ y }) => console.log(require('./x.js').x + y))",
        "import { y } from './y.mjs'; console.log(await require('./x.js').x + y)",
        "import { createRequire } from 'node:module';"
        "const require = createRequire(import.meta.url);"
        "console.log(require('./x.js').x * 2)",
    ]
    jobs = [Job("javascript", source, tree=node_project, read_only=read_only) for source in sources]
    assert [(each.stdout, each.stderr) for each in box.run_all(*jobs)] == [("6\n", "")] * 3


@pytest.mark.node
def test_javascript_failures_are_failures(box):
    sources = ["throw Error('x')", "await 1; throw Error('x')", "await new Promise(() => {})"]
    results = box.run_all(*(Job("javascript", source) for source in sources))
    assert [result.exit_code for result in results] == [1, 1, 13]
    assert all("<program>:1" in result.stderr for result in results[:2])


@pytest.mark.node
def test_npm_test(box, node_project):
    output = box.output(Job("shell", "npm test", tree=node_project))
    assert "linted" in output
    assert "pass 1" in output


@pytest.mark.node
def test_a_child_process_of_node_can_tell_its_memory(box):
    job = Job("shell", "node -p 'process.memoryUsage().heapUsed > 0'; :")
    assert box.output(job) == "true"
