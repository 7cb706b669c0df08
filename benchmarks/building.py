"""`build` and `watch`, against `llc` and Ninja."""

import itertools
import signal
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measuring import LLC, PTXBUILD, Row, edited, many_files, ops_text, time_ninja


def large_module(project):
    yield from module_rows(project, "`ops.ll`", ops_text())


def module_rows(project, name, text, repeat=5):
    source = project.root / "ops.ll"
    source.write_text(text)
    llc = "`llc-22`", project.time(*LLC, "ops.ll", repeat=repeat)
    cold = project.time(PTXBUILD, "build", repeat=repeat, before=project.make_cold)
    yield Row(f"{name}, cold", cold, *llc)

    numbers = itertools.count(100)
    one_shot = project.time(
        PTXBUILD, "build", repeat=9, before=lambda: source.write_text(edited(text, next(numbers)))
    )
    yield Row(f"{name}, one kernel edited, `build`", one_shot, *llc)
    watched = statistics.median(edits_under_watch(project, "ops.ll", text))
    yield Row(f"{name}, one kernel edited, `watch`", watched, *llc)


def edits_under_watch(project, path, text):
    with watching(project):
        return [save(project, path, edited(text, number), pause=0.2) for number in range(21)]


def many_small_files(project):
    many_files(project)
    ninja = time_ninja(project)
    peer = "`ninja` with `llc-22`"
    cold = project.time(PTXBUILD, "build", before=project.make_cold)
    yield Row("1,000 files, cold", cold, peer, ninja)
    warm = project.time(PTXBUILD, "build", before=lambda: project.remove("build"))
    yield Row("1,000 files, outputs deleted, cache warm", warm, peer, ninja)
    unchanged = project.time(PTXBUILD, "build", repeat=25)
    python = project.time(sys.executable, "-c", "pass", repeat=25)
    yield Row("1,000 files, nothing changed", unchanged, "`python -c pass`", python)


def memory(project):
    text = ops_text()
    (project.root / "ops.ll").write_text(text)
    with watching(project) as watcher:
        for number in range(1, 1001):
            save(project, "ops.ll", edited(text, number))
            if number in (100, 500, 1000):
                sizes = ", ".join(map(str, megabytes(watcher.pid, "VmRSS")))
                yield f"After {number:,} edits, the watcher and its workers hold {sizes} MB."
        yield f"The highest peak of any process was {max(megabytes(watcher.pid, 'VmHWM'))} MB."


@contextmanager
def watching(project):
    with subprocess.Popen(
        [PTXBUILD, "watch"], cwd=project.root, env=project.environment, stdout=subprocess.PIPE
    ) as watcher:
        while not watcher.stdout.readline().startswith(b"Watching"):
            assert watcher.poll() is None
        project.watcher = watcher
        try:
            yield watcher
        finally:
            watcher.send_signal(signal.SIGINT)


def save(project, path, text, pause=0.0):
    """The seconds from the start of the save until the new artifact is in place."""
    (artifact,) = project.root.glob(f"build/ptx/*/{Path(path).with_suffix('.*')}")
    before, data = artifact.stat().st_mtime_ns, text.encode()
    time.sleep(pause)
    start = time.perf_counter()
    (project.root / path).write_bytes(data)
    project.watcher.stdout.readline()
    elapsed = time.perf_counter() - start
    assert artifact.stat().st_mtime_ns != before
    return elapsed


def megabytes(pid, field):
    children = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    for process in (pid, *itertools.chain(*children)):
        status = Path(f"/proc/{process}/status").read_text()
        yield int(status.partition(f"{field}:")[2].split()[0]) // 1024


BENCHMARKS = large_module, many_small_files, memory
