"""A process that owns a sandbox, so that tests can pick its user and environment, and kill it."""

import dataclasses
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

from coalboard.sandbox.fallback import FallbackSandbox
from coalboard.sandbox.kinds import KINDS


def serve(name, landlock_abi, overlays):
    kind = next(kind for kind in KINDS if kind.name == name)
    kind = dataclasses.replace(kind, landlock_abi=int(landlock_abi), overlays=overlays == "True")
    sandbox = FallbackSandbox([kind])
    with ThreadPoolExecutor(8) as threads:
        while sys.stdin.buffer.peek(1):
            jobs = pickle.load(sys.stdin.buffer)
            pickle.dump(list(threads.map(sandbox.execute, jobs)), sys.stdout.buffer)
            sys.stdout.flush()
    sandbox.close()


if __name__ == "__main__":
    serve(*sys.argv[1:])
