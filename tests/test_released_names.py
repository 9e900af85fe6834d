"""What a program can reach from the imports that the first release's manual shows."""

from contextlib import closing

from coalboard.judging.gates._gate import File
from coalboard.sandbox import open_sandbox


def test_a_sandbox_is_still_chosen_and_named_by_its_rung():
    with closing(open_sandbox(rung="none")) as sandbox:
        assert sandbox.rung == "none"


def test_a_gate_still_reads_a_scripts_tree():
    assert File("a.js", "let a;").script.type == "program"
