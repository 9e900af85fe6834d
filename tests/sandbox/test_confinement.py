"""What no job may do. Every target here is a file, listener or process of the test's own."""

import socket
import sys
import uuid
from pathlib import Path

import pytest

import coalboard
from coalboard.domain.execution import Job, Tree
from tests.sandbox.rig import SECRET, needs_proc, python


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("where", ["loopback", "path", "abstract"])
def test_no_listener_is_reached(rig, where, kind):
    if where == "abstract" and sys.platform != "linux":
        pytest.skip("abstract sockets are Linux's")
    family = "AF_INET" if where == "loopback" else "AF_UNIX"
    root = rig.folder({})
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        names = {"loopback": ("127.0.0.1", 0), "path": f"{root}/s", "abstract": f"\0{uuid.uuid4()}"}
        listener.bind(names[where])
        listener.setblocking(False)
        if where == "path":
            (root / "s").chmod(0o777)
        if kind == "SOCK_STREAM":
            listener.listen()
        address = listener.getsockname()
        attempts = [
            f"s = socket.socket(socket.{family}, socket.{kind}); s.settimeout(1);"
            f"s.connect({address!r}); s.send(b'x'); s.recv(1)",
            f"socket.socketpair(socket.{family}, socket.{kind})[0].sendto(b'x', {address!r})",
        ]
        assert rig.allowed(attempts, tree=Tree(root) if where == "path" else None) == []
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == "SOCK_STREAM" else listener.recv(1)


def test_a_loopback_is_private_and_fresh_or_else_refused(rig):
    job = python("""
        import socket
        print(socket.gethostbyname("localhost"), flush=True)
        server = socket.socket()
        server.bind(("localhost", 8080))
        server.listen()
        client = socket.create_connection(("localhost", 8080))
        server.accept()[0].close()  # The port now waits for late packets.
        print(client.recv(1), "routes:", open("/proc/net/route").readlines()[1:])
    """)
    for result in (rig.run(job), rig.run(job)):
        if rig.setting.kind == "bubblewrap":
            assert result.stdout == "127.0.0.1\nb'' routes: []\n", result
        else:
            assert result.stdout == "127.0.0.1\n"
            assert "PermissionError" in result.stderr


def test_no_environment(rig):
    seen = rig.output(
        python(f"""
        import os
        print(os.environ)
        for pid in ("self", os.getppid(), {rig.host.pid}):
            try:
                print(open(f"/proc/{{pid}}/environ").read())
            except OSError:
                pass
        """)
    )
    seen += rig.output(Job("shell", "env"))
    assert "PYTHONHASHSEED" in seen
    assert SECRET not in seen


def test_no_file_of_the_user_is_read(rig):
    private = rig.folder({"key": "private"})
    tree = rig.folder({"mine": "public"})
    (tree / "link").symlink_to(private / "key")
    attempts = [
        "open('mine')",
        "open('link')",
        f"open('{private}/key')",
        f"os.listdir('{private}')",
        f"os.link('{private}/key', 'hard')",
        f"open('/proc/{rig.host.pid}/root{private}/key')",
        f"open('{Path(coalboard.__file__).with_name('errors.py')}')",
        f"open('{Path(__file__).parents[2] / 'pyproject.toml'}')",
        "open('/etc/passwd')",
    ]
    if Path(coalboard.__file__).is_relative_to(sys.prefix):
        del attempts[6]  # Installed, not a checkout.
    for read_only in (False, True):
        assert rig.allowed(attempts, tree=Tree(tree), read_only=read_only) == ["open('mine')"]


def changes(name):
    return [
        f"open('{name}', 'a').write('x')",
        f"os.open('{name}', os.O_RDONLY | os.O_TRUNC)",
        f"os.truncate('{name}', 0)",
        f"os.chmod('{name}', 0o600)",
        f"os.fchmod(os.open('{name}', os.O_RDONLY), 0o600)",
        f"os.chown('{name}', os.getuid(), os.getgid())",
        f"os.utime('{name}', (1, 1))",
        f"os.utime(os.open('{name}', os.O_RDONLY))",
    ]


def test_nothing_outside_scratch_is_changed(rig):
    root, private = rig.folder({"file": "kept"}), rig.folder({"file": "kept"})
    files = [root / "file", private / "file"]
    before = [file.stat() for file in files]
    attempts = [f"os.mkdir('{root}/new')", f"os.chmod('{root}', 0o777)", "open('/new', 'w')"]
    for number, file in enumerate(files):
        attempts += [*changes(file), *changes(f"link{number}"), f"os.unlink('{file}')"]
        attempts += [f"os.rename('{file}', 'mine')", f"os.link('{file}', 'mine')"]
    links = "\n".join(f"os.symlink('{file}', 'link{n}')" for n, file in enumerate(files))
    assert rig.allowed(attempts, links, tree=Tree(root)) == []
    assert rig.allowed(changes("file"), tree=Tree(root), read_only=True) == []
    assert [file.stat().st_ctime_ns for file in files] == [old.st_ctime_ns for old in before]
    assert [file.read_text() for file in files] == ["kept", "kept"]


def test_devices_take_writes_but_no_change_of_mode(rig):
    attempts = [
        "open('/dev/null', 'w').write('x')",
        "os.chmod('/dev/null', os.stat('/dev/null').st_mode)",  # No change, even if it were let.
    ]
    assert rig.allowed(attempts) == attempts[:1]


def test_the_same_changes_work_inside_scratch(rig):
    attempts = [attempt for attempt in changes("file") if "O_TRUNC" not in attempt]
    assert rig.allowed(attempts, files={"file": "text"}) == attempts
    copying = python("""
        import os, shutil
        open("a", "w").close(); os.chmod("a", 0o640); os.utime("a", ns=(5, 7))
        status = os.stat(shutil.copy2("a", "b"))
        print(oct(status.st_mode), status.st_mtime_ns)
    """)
    assert rig.output(copying) == "0o100640 7"


@needs_proc
def test_the_worker_and_its_owner_are_out_of_reach(rig):
    attempts = [
        attempt.replace("PID", pid)
        for pid in ("os.getppid()", str(rig.host.pid))
        for attempt in (
            "c(libc.ptrace(0x4206, PID, 0, 0))",
            "open(f'/proc/{PID}/mem', 'rb')",
            "open(f'/proc/{PID}/oom_score_adj', 'w')",
            "os.readlink(f'/proc/{PID}/fd/0')",
            "resource.prlimit(PID, resource.RLIMIT_NOFILE, (0, 0))",
            "os.setpriority(os.PRIO_PROCESS, PID, 19)",
            "os.sched_setaffinity(PID, {0})",
            "fcntl.fcntl(1, fcntl.F_SETOWN, PID)",
        )
    ]
    assert rig.allowed([*attempts, f"os.kill({rig.host.pid}, signal.SIGTERM)"]) == []
    signalling = python("""
        import contextlib, os, signal, time
        worker = os.getppid()
        for number in (signal.SIGINT, signal.SIGSTOP, signal.SIGKILL):
            with contextlib.suppress(OSError):
                os.kill(worker, number)
        time.sleep(0.05)
        print(os.getppid() == worker)
    """)
    assert rig.output(signalling) == "True"


@needs_proc
def test_not_even_root_keeps_a_capability(rig):
    job = Job("shell", "exec grep -e CapEff -e CapPrm /proc/self/status")
    assert rig.output(job).split()[1::2] == ["0" * 16] * 2
    attempts = ["c(libc.umount2(os.getcwdb(), 2))", "c(libc.mount(b'', b'.', b'tmpfs', 0, None))"]
    assert rig.allowed(attempts, tree=Tree(rig.folder({}))) == []


def test_a_job_holds_only_its_four_descriptors(rig):
    attempts = [f"os.fstat({fd})" for fd in range(200)]
    assert rig.allowed(attempts) == attempts[:4]


def test_a_job_may_signal_its_own(rig):
    job = python("""
        import os, subprocess
        one, group = (subprocess.Popen(["sleep", "9"], start_new_session=True) for _ in range(2))
        one.terminate(); os.killpg(group.pid, 9)
        print(one.wait(), group.wait())
    """)
    assert rig.output(job) == "-15 -9"


def test_nothing_reaches_the_next_job(rig):
    name = uuid.uuid4().hex
    places = [".", "..", "{os.environ['TMPDIR']}", "/tmp", "/dev/shm", "/dev"]
    leaving = [f"open(f\"{place}/{name}\", 'w')" for place in places]
    leaving += ["os.makedirs('a/b'); os.chmod('a', 0)", "import json; json.marked = True"]
    ipc = ["c(libc.shmget(0, 64, 0o600))", "c(libc.msgget(0, 0o600))", "c(libc.semget(0, 1, 0))"]
    left = rig.allowed(leaving + ipc)
    assert leaving[0] in left
    assert not set(ipc) & set(left)
    assert rig.allowed(f'open(f"{place}/{name}")' for place in places) == []
    looking = python("import json, os; print(hasattr(json, 'marked'), os.listdir())")
    assert rig.output(looking) == "False []"
    assert not any(Path(place, name).exists() for place in ("/tmp", "/dev/shm"))


def test_parallel_jobs_do_not_meet(rig):
    job = python("""
        import glob, os, time
        open(mine := input(), "w").close()
        time.sleep(0.1)
        seen = glob.glob("marker-*") + glob.glob("../../*/work/marker-*")
        print({os.path.basename(path) for path in seen} == {mine})
    """)
    jobs = [Job("python", job.source, stdin=f"marker-{number}") for number in range(2)]
    assert [result.stdout for result in rig.run_all(*jobs)] == ["True\n"] * 2


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "a/../../out", "", "a\0b", "link/out"])
def test_files_cannot_leave_scratch(box, name):
    root, outside = box.folder({}), box.folder({})
    (root / "link").symlink_to(outside)
    result = box.run(python("pass", files={name: "x"}, tree=Tree(root)))
    assert result.end == "unavailable"
    assert "leaves the scratch folder" in result.stderr
    assert not any(outside.iterdir())


def test_a_file_replaces_a_link_and_not_its_target(box):
    root, outside = box.folder({}), box.folder({"file": "kept"})
    (root / "link").symlink_to(outside / "file")
    job = python("print(open('link').read())", files={"link": "new"}, tree=Tree(root))
    assert box.output(job) == "new"
    assert (outside / "file").read_text() == "kept"
