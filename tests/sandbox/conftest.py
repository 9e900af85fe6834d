import os
import pickle
import sys

import pytest

from coalboard.domain.execution import Job
from tests.sandbox.rig import Rig, Setting

KINDS = [Setting("bubblewrap"), Setting("landlock")]
# The first Landlock interface (Linux 5.13) leaves the most to seccomp and the worker.
VARIANTS = [
    Setting("landlock", landlock_abi=1),
    Setting("bubblewrap", as_nobody=True),
    Setting("landlock", as_nobody=True),
]
COPYING = [Setting("bubblewrap", overlays=False)]
if sys.platform == "darwin":
    KINDS, VARIANTS, COPYING = [Setting("seatbelt")], [], []


def opened(setting, environment=()):
    """Skips only what the machine lacks: a sandbox that starts and fails its probe is a failure."""
    if setting.as_nobody and os.getuid() != 0:
        pytest.skip("the other settings already run without root")
    try:
        rig = Rig(setting, environment)
    except OSError as error:
        pytest.skip(f"no interpreter for that user: {error}")
    try:
        result = rig.run(Job("python", "pass"))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        rig.close()
        if not setting.as_nobody:
            raise
        pytest.skip("that user cannot import this checkout")
    if not result.succeeded:
        rig.close()
        lacking = ("bwrap", "landlock_create_ruleset", "only 64-bit")
        (pytest.skip if any(word in result.stderr for word in lacking) else pytest.fail)(
            result.stderr
        )
    return rig


@pytest.fixture(scope="session")
def rigs():
    kept = {}
    yield lambda setting: kept.get(setting) or kept.setdefault(setting, opened(setting))
    for rig in kept.values():
        rig.close()


@pytest.fixture(params=KINDS + VARIANTS, ids=str)
def rig(request, rigs):
    """Every kind of sandbox, as every user."""
    return rigs(request.param)


@pytest.fixture(params=KINDS + VARIANTS[1:] + COPYING, ids=str)
def folders(request, rigs):
    """Every way to give a job its own view of a folder, as every user."""
    return rigs(request.param)


@pytest.fixture(params=KINDS, ids=str)
def box(request, rigs):
    """Every kind of sandbox once, for the slower tests."""
    return rigs(request.param)


@pytest.fixture(params=KINDS, ids=str)
def doomed(request):
    """A sandbox of its own, for a test that kills part of it."""
    rig = opened(request.param)
    yield rig
    rig.close()
