"""Finds the Node packages that a project declares and has, without running any of its code."""

import json
import os
import re
from pathlib import Path
from typing import Any

from coalboard.runners.base import ProjectFiles
from coalboard.runners.layout import nearest
from coalboard.workspace.paths import ancestors

_MOST_NAMED = 12


def node_manifest(project: ProjectFiles, path: str | None) -> dict[str, Any]:
    """The content of a package.json. Empty if it is missing or cannot be read."""
    try:
        manifest = json.loads((project.read(path or "") or "").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def declared_node_packages(project: ProjectFiles, manifest: str | None) -> list[str]:
    groups = map(node_manifest(project, manifest).get, ("dependencies", "devDependencies"))
    return [name for group in groups if isinstance(group, dict) for name in group]


def node_packages(project: ProjectFiles) -> list[str]:
    """A few of the installed packages that the subject's package.json declares."""
    declared = declared_node_packages(project, nearest(project, project.subject, "package.json"))
    declared = [name for name in declared if not re.match(r"@types/|@babel/|.*eslint", name)]
    installed = (name for name in declared if find_node_package(project, project.subject, name))
    return list(installed)[:_MOST_NAMED]


def find_node_package(project: ProjectFiles, path: str, name: str) -> Path | None:
    """The folder of the package that a file at this path would import."""
    tree = project.tree
    if tree is None:
        return None
    origin = tree.origin or tree.root
    above = [origin / folder / "node_modules" for folder in ancestors(path)]
    visible = [
        each for each in tree.package_folders if each in above or each.parent in origin.parents
    ]
    folders = (each / name for each in (*visible, tree.node_modules) if each)
    return next(filter(os.path.exists, folders), None)
