"""What kind of file a name stands for."""

from posixpath import splitext

from coalboard.languages import all_languages, is_test_file, language_for

_FORMATS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".json": "json",
    ".toml": "toml",
    ".yaml": "yaml",
    ".yml": "yaml",
    **dict.fromkeys((".txt", ".rst", ".adoc"), "text"),
}
_OTHER_CODE = (
    ".kt .kts .scala .groovy .c .h .cc .cpp .cxx .hpp .cs .fs .m .swift .zig .rb .php .pl .lua .r "
    ".jl .dart .ex .exs .erl .hs .ml .clj .pyx .vue .svelte .sol .zsh .ps1 .bat .tf"
)

PROJECT_FILES = (
    *("pyproject.toml", "setup.py", "setup.cfg", ".venv", "venv"),
    *("package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts"),
)
"""The files and folders that mark the root of a project."""
SCRIPT_LANGUAGES = frozenset({"python", "javascript", "typescript"})
"""The languages that run without a build, and whose logic the gates read."""
_ONE_RUNTIME = ("javascript", "typescript")
_ENTRY_POINTS = ("__init__", "index", "mod", "lib", "main")


def language_of(path: str) -> str:
    """The language or format of a file by its name, or the empty string."""
    language = language_for(path)
    return language.name if language else _FORMATS.get(splitext(path)[1].lower(), "")


def related_suffixes(path: str) -> tuple[str, ...]:
    """Returns the suffixes of the files that can import this one, or that it can import."""
    language = language_for(path)
    if language is None:
        return (splitext(path)[1],)
    names = _ONE_RUNTIME if language.name in _ONE_RUNTIME else (language.name,)
    return tuple(
        suffix for each in all_languages() if each.name in names for suffix in each.suffixes
    )


def is_code(path: str) -> bool:
    """Whether the file's name is that of a program or a module, in any language."""
    return bool(language_for(path)) or splitext(path)[1].lower() in _OTHER_CODE.split()


def is_source(path: str) -> bool:
    """Whether the file is code or a Markdown page: an audit that misses it is incomplete."""
    return is_code(path) or language_of(path) == "markdown"


def holds_tests(path: str, test_command: str | None = None) -> bool:
    """Whether the file is a test, a test's data, or a script that the user's command runs."""
    words = {word.removeprefix("./") for word in (test_command or "").split()}
    module = path.removesuffix(".py").replace("/", ".")
    is_named = bool(language_for(path) and words & {path, module}) and "doctest" not in words
    return is_named or is_test_file(path)


def module_name(path: str) -> str:
    """The name by which other files import this one. An entry point has its folder's name."""
    *folders, name = path.rstrip("/").split("/")
    stem = name.partition(".")[0] or name
    return folders[-1] if folders and stem in _ENTRY_POINTS else stem
