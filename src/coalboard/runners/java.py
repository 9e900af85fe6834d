"""Runs Java tests: JUnit under Maven, offline, or else with plain `javac`."""

import posixpath
import re
import shlex
from dataclasses import replace

from coalboard.domain.execution import Execution, Job
from coalboard.domain.replies import Code
from coalboard.languages.edits import insertion, splice
from coalboard.languages.java import JAVA
from coalboard.runners.base import Failure, ProjectFiles, TestResult, TestRunner
from coalboard.runners.compiled import CAPPED, OUT_OF_RESOURCES, build_job, not_started
from coalboard.runners.junit import read_junit
from coalboard.runners.layout import nearest
from coalboard.runners.results import CannotRunError, TestCase, conclude, output_of
from coalboard.workspace.paths import ancestors

_STYLE_CHECKS = ("checkstyle", "enforcer", "jacoco", "license", "rat", "spotless.check")
_MAVEN = "mvn " + " ".join(f"-D{name}.skip" for name in _STYLE_CHECKS)
# Surefire takes another `java` only from a folder named bin.
_SUREFIRE = f"""mkdir "$TMPDIR/bin"
printf '#!/bin/sh\\nexec %s java "$@"' {CAPPED} >"$TMPDIR/bin/java"; chmod +x "$TMPDIR/bin/java"
find . -name surefire-reports -prune -exec rm -r {{}} +
{_MAVEN} -q -Djvm="$TMPDIR/bin/java" -DtrimStackTrace=false -DfailIfNoTests=false \\
  -Dsurefire.failIfNoSpecifiedTests=false -Dsurefire.timeout=300 test """
_REPORTS = "\nfind . -path '*/surefire-reports/TEST-*.xml' -exec cat {} + >&3"
_LIST_JARS = r""" -X test-compile | grep -E '\(f\) (testPath|classpathElements) =' |
grep -oE '/[^], ]+\.jar' | sort -u | tr '\n' : >"$XDG_CACHE_HOME/jars" """
_CONSOLE = "/usr/share/java/junit-platform-console-standalone.jar"
# Calls a test's main method, and leaves a file if that returns rather than exits.
_CALLER = """{package} class CoalBoardMain {{
  public static void main(String[] arguments) throws Throwable {{
    {name}.main(arguments);
    new java.io.File(System.getProperty("java.io.tmpdir"), "returned").createNewFile();
  }}
}}"""
_MENDS = {
    r"\b(?:javac|java): (?:command )?not found": "Install a JDK (apt install default-jdk).",
    r"\bmvn: (?:command )?not found": "Install Maven (apt install maven).",
    r"(?:Cannot access|The repository system is offline).* (?:offline mode|repository).*": (
        "Run `mvn test` once in the project, with the network."
    ),
    r"(?:invalid (?:target|source) release|release version).*": "Set JAVA_HOME to a newer JDK.",
    r"^no JUnit console$": "Use Maven, or install junit5, or write a class with a main method.",
}
_THROWN = re.compile(r'^Exception in thread "main" (?:[\w.]+\.)?([\w$]+):? ?(.*)', re.MULTILINE)
_FRAME = re.compile(
    r"^\s+at (?!org\.junit|org\.opentest4j)([\w.]+\.)?[\w$]+\.[\w$<>]+\((\w+\.java):(\d+)", re.M
)
_KILLED = re.compile(r"Exit Code: 137|^Killed|timeout.* in the fork|OutOfMemoryError", re.M)
_SOURCE_ROOT = re.compile(r"(?:.*/)?src/main/(?:java|resources)(?=/)|.*\.jar$")
_NOT_LOADED = re.compile(r"NoClassDefFound|ClassNotFound|InInitializer|initializationError")
_COMPARED = re.compile(r"expected: ?<(.*)> but was: ?<(.*)>")


class JavaTest(TestRunner):
    languages = (JAVA.name, *JAVA.tags)

    def job(self, project: ProjectFiles, test: Code) -> Job:
        pom = nearest(project, test.path, "pom.xml") if test.path else None
        if "src/test/" not in test.path:
            pom = nearest(project, project.subject, "pom.xml") or pom
        test = replace(test, path=_path_for(project, test, pom, _class_name(test.source)))
        if not (pom and _uses_junit(test.source)):
            return _javac_job(project, test, pom)
        name = _qualified(test.source, _class_name(test.source))
        script = f"{_maven_in(project, pom, _SUREFIRE)} -Dtest={name},{name}'$*'{_REPORTS}"
        return build_job(project, {test.path: test.source}, script)

    def read(self, execution: Execution) -> TestResult:
        output, report = output_of(execution), execution.report
        is_program = report.startswith("started")
        if _KILLED.search(output):
            cases, finished = [TestCase("", "exhausted", OUT_OF_RESOURCES)], True
        elif is_program:
            cases = [_read_program(execution)]
            finished = bool(re.search("returned|exits", report)) or execution.exit_code != 0
        else:
            cases, finished = list(read_junit(report)), "forked VM terminated" not in output
        if not cases and finished and "<testsuite" not in report:
            return not_started(execution, _MENDS, r"\S+\.java:(?:\d+: error|\[\d+).*|^.ERROR.*")
        cases = [_explained(case, output + report) for case in cases]
        printed = execution.stdout if is_program else ""
        return conclude(execution, cases, finished=finished, printed=printed)

    def describe(self, project: ProjectFiles) -> str:
        if not project.subject.endswith(".java"):
            return ""
        package = _package(project.read(project.subject) or "")
        where = f"in package {package}" if package else "with no package"
        pom = nearest(project, project.subject, "pom.xml")
        if not (junit := _junit_annotation(project, pom)):
            return (
                f"A Java reproduction is a class {where}, as in `java path=Check.java`, whose "
                "main method throws AssertionError when the code is wrong. It runs under javac."
            )
        path = _path_for(project, Code("java", f"package {package}; @Test"), pom, "CheckTest")
        settings = project.read(pom or "") or ""
        found = re.findall(r"<dependency>.*?<artifactId>(.*?)<", settings, re.DOTALL)
        return (
            f"A Java reproduction is a JUnit test ({junit}) {where} that Maven runs offline, as "
            f"in `java path={path}`. Dependencies: {', '.join(found)}."
        )

    def regression_test(self, project: ProjectFiles, test: Code, name: str) -> Code:
        pom, source = nearest(project, project.subject or test.path, "pom.xml"), test.source
        old, stem = _class_name(source), re.sub(r"^(?=\d)", "Case", name.title().replace("_", ""))
        if (junit := _junit_annotation(project, pom)) and not _uses_junit(source):
            source = _with_junit_test(source, junit)
        for number in range(1, len(project.paths) + 2):
            new = f"{stem}{number if number > 1 else ''}Test"
            renamed = Code("java", re.sub(rf"\b{re.escape(old)}\b", new, source), test.path)
            if not project.has(path := _path_for(project, renamed, pom, new)):
                break
        return replace(renamed, path=path)


def _javac_job(project: ProjectFiles, test: Code, pom: str | None) -> Job:
    """Compiles the test with the subject, and runs it by JUnit's console or by its main method."""
    subject = project.subject
    roots = {_root(subject, project.read(subject) or ""), _root(test.path, test.source)}
    roots |= {found[0] for each in project.paths if (found := _SOURCE_ROOT.match(each))}
    script = 'jars=$(cat "$XDG_CACHE_HOME/jars" 2>/dev/null); out="$TMPDIR/classes"\n'
    script += f'path="$out:$jars":{shlex.quote(":".join(sorted(roots)))}\n'
    package, name = _package(test.source), _class_name(test.source)
    java = f'{CAPPED} java -ea -cp "$path"'
    if _uses_junit(test.source):
        script += f"[ -e {_CONSOLE} ] || {{ echo no JUnit console; exit 1; }}\n"
        script += f'path="$path:{_CONSOLE}"\n'
        run = f"{java} org.junit.platform.console.ConsoleLauncher --details=none"
        run += f' -c {_qualified(test.source, name)} --reports-dir "$TMPDIR/reports"'
        run += '; cat "$TMPDIR"/reports/*.xml >&3'
        caller = ""
    else:
        caller = _CALLER.format(package=package and f"package {package};", name=name)
        # A test that calls System.exit may end without returning.
        run = f"echo started {'exits' * ('System.exit' in test.source)} >&3\n"
        run += f"{java} {_qualified(test.source, 'CoalBoardMain')} || exit\n"
        run += '[ ! -e "$TMPDIR/returned" ] || echo returned >&3'
    sources = [f"./{each}" for each in (test.path, subject) if each.endswith(".java")]
    script += f'printf %s {shlex.quote(caller)} >"$TMPDIR/CoalBoardMain.java"\n'
    script += 'javac -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -nowarn -d "$out" -cp "$path" '
    script += f'"$TMPDIR/CoalBoardMain.java" {shlex.join(sources)} || exit\n'
    no_modules = {each: None for each in project.paths if each.endswith("module-info.java")}
    warm_up = _maven_in(project, pom, _MAVEN) + _LIST_JARS if pom and project.tree else ""
    return build_job(project, {**no_modules, test.path: test.source}, script + run, warm_up)


def _with_junit_test(source: str, annotation: str) -> str:
    """Returns a program with a JUnit test that calls its main method, and with no System.exit."""
    name = _class_name(source)
    source = re.sub(r"System\.exit\((.*)\);", r"if ((\1) != 0) throw new AssertionError();", source)
    starts = (each.span[0] for each in JAVA.functions(source) if each.short_name == "main")
    call = f"@{annotation}\n    public void holds() throws Throwable {{ main(new String[0]); }}"
    source = splice(source, [insertion(next(starts, 0), f"{call}\n\n    ")])
    return re.sub(rf"^(final )?class {name}\b", r"public \g<0>", source, flags=re.MULTILINE)


def _qualified(source: str, name: str) -> str:
    """Returns the full name of a class in the source's package, quoted for the shell."""
    return shlex.quote(f"{_package(source)}.{name}".lstrip("."))


def _package(source: str) -> str:
    found = re.search(r"^\s*package\s+([\w.]+)\s*;", source, re.MULTILINE)
    return found[1] if found else ""


def _class_name(source: str) -> str:
    """The top-level class that holds the tests or the main method."""
    for function in JAVA.functions(source):
        text = source.encode()[function.span[0] : function.body[0]].decode()
        if "." in function.name and re.search(r"@[\w.]*Test|\b(main|test\w+)\s*\(", text):
            return function.name.partition(".")[0]
    if found := re.search(r"\bclass\s+(\w+)", source):
        return found[1]
    raise CannotRunError(
        "broken", "A Java reproduction needs a class, with tests or a main method."
    )


def _uses_junit(source: str) -> bool:
    return bool(re.search(r"@[\w.]*Test(Factory)?\b|extends \w*Test(Case)?\b", source))


def _junit_annotation(project: ProjectFiles, pom: str | None) -> str:
    """The annotation for tests in a Maven project. It is empty if the project has no JUnit."""
    poms = (posixpath.join(folder, "pom.xml") for folder in ancestors(pom or ""))
    text = "".join(project.read(each) or "" for each in poms)
    if re.search("junit-jupiter|starter-test", text):
        return "org.junit.jupiter.api.Test"
    return "org.junit.Test" if "<artifactId>junit<" in text else ""


def _root(path: str, source: str) -> str:
    """The folder in which a file's package begins."""
    return posixpath.dirname(path).removesuffix(_package(source).replace(".", "/")) or "."


def _path_for(project: ProjectFiles, test: Code, pom: str | None, name: str) -> str:
    """Where Maven or javac expects the class: its file must bear its name."""
    folder = posixpath.dirname(test.path or project.subject)
    if pom and _uses_junit(test.source) and not re.search(r"(^|/)test/", test.path):
        package = _package(test.source).replace(".", "/")
        folder = posixpath.join(posixpath.dirname(pom), "src/test/java", package)
    return posixpath.join(folder, f"{name}.java")


def _maven_in(project: ProjectFiles, pom: str, command: str) -> str:
    """The command for one module, run from the top so that its siblings are built too."""
    module = top = posixpath.dirname(pom)
    for folder in ancestors(module):
        listed = rf"<module>\s*(\./)?{re.escape(posixpath.relpath(top, folder or '.'))}/?\s*<"
        if re.search(listed, project.read(posixpath.join(folder, "pom.xml")) or ""):
            top = folder
    only = f" -am -pl {shlex.quote(posixpath.relpath(module, top or '.'))}" if top != module else ""
    return f"cd ./{shlex.quote(top)}\n{command}{only}"


def _read_program(execution: Execution) -> TestCase:
    if thrown := _THROWN.search(execution.stderr):
        return TestCase("", "failed", Failure(thrown[1], thrown[2], "Assertion" in thrown[1]))
    if execution.exit_code > 0 and "exits" in execution.report:
        failure = Failure("SystemExit", f"exit code {execution.exit_code}", True)
        return TestCase("", "failed", failure)
    return TestCase("", "passed" if execution.succeeded else "broken")


def _explained(case: TestCase, output: str) -> TestCase:
    """The case with the place of its crash, or as broken if a class did not load."""
    if not (failure := case.failure) or case.outcome != "failed":
        return case
    if _NOT_LOADED.search(f"{case.name} {failure.error}"):
        return replace(case, outcome="broken")
    if failure.is_assertion:
        sides = _COMPARED.search(failure.message)
        return replace(case, failure=replace(failure, compared=sides and (sides[2], sides[1])))
    frame = _FRAME.search(output.partition(failure.error)[2])
    if frame is None:
        return case
    path = (frame[1] or "").replace(".", "/") + frame[2]
    return replace(case, failure=replace(failure, path=path, line=int(frame[3])))


RUNNERS = (JavaTest(),)
