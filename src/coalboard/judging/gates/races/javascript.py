"""The async functions of a JavaScript or TypeScript file, as steps."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from coalboard.judging.gates._gate import File
from coalboard.judging.gates._script import (
    WRAPPERS,
    arguments,
    callee,
    declared_names,
    parameters,
    part,
)
from coalboard.judging.gates.races import flow
from coalboard.judging.gates.races.flow import (
    AsyncFunction,
    Bind,
    Fork,
    Leave,
    Pause,
    Step,
    Test,
    Write,
)
from coalboard.languages.syntax import FUNCTIONS, line_of, text_of, walk

_LOOPS = ("while_statement", "do_statement", "for_statement", "for_in_statement")
_JUMPS = ("return_statement", "throw_statement", "break_statement", "continue_statement")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")
_EMPTY = ("null", "undefined", "false", "0")
_QUEUES = ("then", "enqueue")


def functions(file: File) -> Iterator[AsyncFunction]:
    for function in walk(file.tree):
        if function.type in FUNCTIONS and any(c.type == "async" for c in function.children):
            nodes = list(walk(function, prune=FUNCTIONS))
            if not _holds_lock(function, nodes):
                declared = (part(n, "name") for n in nodes if n.type == "variable_declarator")
                own = frozenset[str]().union(*map(declared_names, declared))
                assigned = {text_of(part(n, "left")) for n in nodes if n.type in _ASSIGNMENTS}
                own |= assigned.intersection(parameters(function))
                yield AsyncFunction(list(_steps(part(function, "body"))), own)


def _holds_lock(function: Node, nodes: list[Node]) -> bool:
    """Whether it waits for a lock, or is handed to something that runs one task at a time."""
    call = function.parent.parent if function.parent else None
    is_handed = call is not None and call.type == "call_expression"
    if call and is_handed and (callee(call)[1] in _QUEUES or _names_lock(call)):
        return True
    return any(_names_lock(n.named_children[-1]) for n in nodes if n.type == "await_expression")


def _names_lock(node: Node) -> bool:
    return bool(flow.LOCK.search(text_of(part(node, "function"))[-80:]))


def _all(nodes: Iterable[Node | None]) -> Iterator[Step]:
    for node in filter(None, nodes):
        yield from _steps(node)


def _fields(node: Node, *names: str) -> list[Step]:
    return list(_all(map(node.child_by_field_name, names)))


def _steps(node: Node) -> Iterator[Step]:
    kind = node.type
    if kind == "if_statement":
        test = part(node, "condition")
        yield from flow.with_read(list(_steps(test)), Test(_reads(test), line_of(node)))
        yield Fork([_fields(node, "consequence"), _fields(node, "alternative")])
    elif kind in _LOOPS:
        yield Fork([_fields(node, "body"), []])
    elif kind == "try_statement":
        yield Fork([_fields(node, "body"), _fields(node, "handler") or [Leave()]])
        yield from _fields(node, "finalizer")
    elif kind == "switch_body":
        yield Fork([*(list(_steps(case)) for case in node.named_children), []])
    elif kind in _JUMPS:
        yield from _all(node.named_children)
        yield Leave()
    elif kind not in FUNCTIONS:
        yield from _effects(node)


def _effects(node: Node) -> Iterator[Step]:
    kind = node.type
    if kind == "variable_declarator" and (value := node.child_by_field_name("value")):
        yield from flow.with_read(list(_steps(value)), Bind(flow.VALUE, _reads(value)))
        yield from (
            Bind(name, frozenset([flow.VALUE])) for name in declared_names(part(node, "name"))
        )
        return
    if kind in _ASSIGNMENTS:
        yield from _assignment(node)
        return
    yield from _all(node.named_children)
    if kind == "await_expression":
        yield Pause()
    elif kind == "update_expression":
        yield Write(_place(part(node, "argument")), frozenset(), line_of(node))
    elif kind == "call_expression":
        receiver, method = callee(node)
        if receiver and flow.WRITES.match(method):
            reads = frozenset[str]().union(*map(_reads, arguments(node)))
            yield Write(_place(receiver), reads, line_of(node))


def _assignment(node: Node) -> Iterator[Step]:
    target, value = part(node, "left"), part(node, "right")
    reads = _reads(value if node.type == "assignment_expression" else node)
    yield from flow.with_read(list(_steps(value)), Bind(flow.VALUE, reads))
    if target.type == "identifier":
        yield Bind(text_of(target), frozenset([flow.VALUE]))
    yield Write(_place(target), frozenset([flow.VALUE]), line_of(node), text_of(value) in _EMPTY)


def _place(node: Node) -> str:
    """`this.cache[key]` and `this.cache.size` are the place `this.cache`."""
    if node.type in ("identifier", "this"):
        return text_of(node)
    if node.type in ("member_expression", "subscript_expression"):
        owner, name = _place(part(node, "object")), text_of(node.child_by_field_name("property"))
        return f"{owner}.{name}" if owner and name not in ("", "size", "length") else owner
    return _place(node.named_children[0]) if node.type in WRAPPERS else ""


def _reads(node: Node) -> frozenset[str]:
    if place := _place(node):
        return frozenset([place])
    parts = [] if node.type in FUNCTIONS else node.named_children
    if node.type in ("call_expression", "new_expression"):
        receiver, method = callee(node)
        parts = arguments(node) + ([receiver] if receiver and flow.READS.match(method) else [])
    return frozenset().union(*map(_reads, parts))
