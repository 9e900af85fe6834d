"""Reads, runs and grades the examples that tasks, docstrings, comments and documents state."""

from coalboard.languages.docstrings import RunnableExample

__all__ = ["RunnableExample"]
