"""The command line. It parses the arguments, calls the library and prints the result."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from coalboard.errors import CoalBoardError

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main() -> NoReturn:
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Runs one command and returns its exit code. An expected error becomes one line."""
    from cyclopts import CycloptsError

    from coalboard.cli.app import app
    from coalboard.cli.console import note, prepare_streams

    prepare_streams()
    try:
        code = app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
        sys.stdout.flush()
    except CycloptsError as error:
        note(f"error: {error} See `coalboard --help`.")
        return 2
    except CoalBoardError as error:
        note(f"error: {error}")
        return error.exit_code
    except KeyboardInterrupt:
        note("Interrupted. `coalboard runs` lists what can be resumed.")
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except OSError as error:
        _discard_output()
        place = f" ({error.filename})" if error.filename else ""
        note(f"error: {error.strerror or error}{place}. Check the disk's space and permissions.")
        return 2
    return code if isinstance(code, int) else 0


def _discard_output() -> None:
    """Sends standard output to the null device, so that flushing it at exit cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
