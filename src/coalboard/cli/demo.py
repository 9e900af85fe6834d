"""`coalboard demo`."""

from coalboard.cli.console import note
from coalboard.cli.flags import NO_FLAGS, Flags


def demo(*, flags: Flags = NO_FLAGS) -> int:
    """Judge a recorded audit of examples/ again, with no model and no download."""
    from coalboard.api.session import RunSession
    from coalboard.api.store import Store
    from coalboard.cli.present import save_and_present
    from coalboard.demo import recording
    from coalboard.demo.playback import play

    settings = flags.settings()
    ruling = play(recording.PACKAGED, settings, note)
    session = RunSession(Store.of(settings).find_run(ruling.run), settings)
    return save_and_present(ruling, session, as_data=flags.json)
