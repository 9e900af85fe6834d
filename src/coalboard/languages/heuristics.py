"""Patterns that fit most languages well enough to choose what a seat sees. None is exact."""

import re

CONSTRUCTORS = ("__init__", "__new__", "__call__", "constructor", "new")
"""The methods that a caller reaches by the name of their class."""
DECLARATION_FILES = (".d.ts", ".pyi")
"""The endings of files that declare types and run nothing."""
COMMENT_STARTS = ("#", "*", "/")
DOCSTRING_QUOTES = '"""'

ASSIGNMENT = re.compile(r"^(?:\w+ ){0,3}(\w+)(?::[^=\n]+)? = ", re.MULTILINE)
"""A top-level assignment. Its group is the name."""
DEFINITION = re.compile(r"\s*(?:\w+ +){0,4}([A-Za-z_$][\w$]*)\s*[=:({]")
"""The start of a line that defines anything, at any depth. Its group is the name."""
IMPORT = re.compile(r"\s*(import|from|use|export)\b[^(]*$|.*\brequire\(|\s*[\w$\"']+,?$")
"""A line that imports, or one name of a list of imports."""
