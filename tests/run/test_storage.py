import pytest

from coalboard.errors import InputError, StorageError
from coalboard.storage import load_versioned, write_atomically, writing


def test_an_atomic_write_replaces_a_link_and_not_its_target(tmp_path):
    (tmp_path / "kept").write_text("kept")
    (tmp_path / "file").symlink_to("kept")
    write_atomically(tmp_path / "file", b"new", 0o640)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {
        "kept": "kept",
        "file": "new",
    }
    assert (tmp_path / "file").lstat().st_mode & 0o777 == 0o640


def test_a_failed_write_is_named_and_leaves_no_draft(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(StorageError, match="folder cannot be written"), writing("folder"):
        write_atomically(tmp_path / "folder", b"new")
    assert [each.name for each in tmp_path.iterdir()] == ["folder"]


@pytest.mark.parametrize("stated", ["3", '"3"', "[]"])
def test_an_unknown_format_is_refused(stated):
    assert load_versioned('{"format": 1}', 2, "It") == {"format": 1}
    with pytest.raises(InputError, match="Upgrade"):
        load_versioned(f'{{"format": {stated}}}', 2, "It")
