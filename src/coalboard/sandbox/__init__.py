"""Runs untrusted programs with no outside network, no environment and none of the user's files."""

from coalboard.sandbox.fallback import open_sandbox, probe_sandboxes
from coalboard.sandbox.toolchains import find_node, find_toolchains

__all__ = ["find_node", "find_toolchains", "open_sandbox", "probe_sandboxes"]
