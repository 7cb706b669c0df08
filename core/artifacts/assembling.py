"""Assembles PTX kernel by kernel, for ptxas's complaints and its count of resources."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptxbuild.core.artifacts import elf
from ptxbuild.core.artifacts.pieces import Piece, divide, merged
from ptxbuild.core.base.keys import Keys
from ptxbuild.core.targets.usage import Usage
from ptxbuild.core.tools.ptxas import Complaint, Ptxas, PtxCode, read_complaints
from ptxbuild.core.tools.runner import Runner

_LARGEST_BATCH = 100
_SECTION = "Compiling entry function '"
_FRAME = re.compile(
    r"Function properties for (\S+)\n"
    r" *(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads"
)
_CONSTANTS = ".nv.constant3"  # The section for a module's own. From sm_90 on, the log omits it.


class Frame(NamedTuple):
    """What one function keeps in local memory, without those that it calls."""

    spill_bytes: int
    spill_load_bytes: int
    stack_bytes: int


class Assembled(NamedTuple):
    """What ptxas says of a whole module."""

    complaints: list[Complaint]
    kernels: list[Usage]  # Without their occupancy.
    frames: dict[str, Frame]  # Only for relocatable code, where a function is compiled once.
    unmeasured: list[str]  # The kernels that ptxas refused, or said nothing of.


class _Report(NamedTuple):
    log: str
    constant_bytes: int = 0


def assemble(code: PtxCode, ptxas: Ptxas, runner: Runner) -> Assembled:
    """Runs ptxas on the pieces that the cache lacks. Raises OSError, or ProgramStoppedError."""
    pieces = divide(code)
    complaints: list[Complaint] = []
    kernels, unmeasured = [], []
    frames: dict[str, Frame] = {}
    reports = _run_or_recall(pieces, code, ptxas, runner)
    constant_bytes = max(each.constant_bytes for each in reports)  # A refused piece tells none.
    for piece, (log, _) in zip(pieces, reports, strict=True):
        complaints += (
            Complaint(None if line is None else piece.original_line(line), message)
            for line, message in read_complaints(log)
        )
        reported = {usage.kernel: usage for usage in _read_usage(log, code, constant_bytes)}
        kernels += [reported[name] for name in piece.kernels if name in reported]
        unmeasured += [name for name in piece.kernels if name not in reported]
        frames.update(_read_frames(log) if code.options.is_relocatable else ())
    return Assembled(list(dict.fromkeys(complaints)), kernels, frames, unmeasured)


def _run_or_recall(
    pieces: list[Piece], code: PtxCode, ptxas: Ptxas, runner: Runner
) -> list[_Report]:
    options = code.options.as_verbose()

    def key(content: str) -> str:
        return Keys.ARTIFACTS.of("ptxas", ptxas.identity, code.gpu, options, content)

    def run(piece: Piece) -> tuple[bool, _Report]:
        cubin, log = ptxas.run(PtxCode(piece.text, code.gpu, options), runner.pool)
        constants = elf.sections(cubin).get(_CONSTANTS, b"") if cubin else b""
        return cubin is not None, _Report(log, len(constants))

    def run_batch(batch: list[Piece]) -> list[_Report]:
        if len(batch) == 1:
            # A complaint may quote a label, so it holds only for exactly that text.
            if stored := runner.cache.get(key(batch[0].text)):
                return [_Report(*stored)]
            is_accepted, report = run(batch[0])
            runner.cache.put(key(batch[0].key if is_accepted else batch[0].text), report)
            return [report]
        is_accepted, report = run(merged(batch))
        if not is_accepted:  # Only a piece's own run tells which complaints are its own.
            return run_batch(batch[: len(batch) // 2]) + run_batch(batch[len(batch) // 2 :])
        sections = _sections(report.log)
        logs = ("".join(sections.get(kernel, "") for kernel in piece.kernels) for piece in batch)
        own = [report._replace(log=log) for log in logs]
        for piece, each in zip(batch, own, strict=True):
            runner.cache.put(key(piece.key), each)
        return own

    keys = [key(piece.key) for piece in pieces]
    reports = runner.cache.get_many(keys)
    missing = [piece for each, piece in zip(keys, pieces, strict=True) if each not in reports]
    batches = _batches(missing, runner.pool.size)
    for batch, found in zip(batches, runner.in_parallel(run_batch, batches), strict=True):
        reports |= {key(piece.key): report for piece, report in zip(batch, found, strict=True)}
    return [_Report(*reports[each]) for each in keys]


def _batches(pieces: list[Piece], workers: int) -> list[list[Piece]]:
    """The pieces, grouped into runs. Starting ptxas takes longer than a small kernel does."""
    small = [piece for piece in pieces if piece.can_share_a_run]
    alone = [[piece] for piece in pieces if not piece.can_share_a_run]
    size = min(len(small) // workers + 1, _LARGEST_BATCH)
    return alone + [small[start : start + size] for start in range(0, len(small), size)]


def _sections(log: str) -> dict[str, str]:
    """Each kernel's part of a log, which goes on with the functions that it calls."""
    sections = log.split(_SECTION)[1:]
    return {section.partition("'")[0]: _SECTION + section for section in sections}


def _read_usage(log: str, code: PtxCode, constant_bytes: int) -> Iterator[Usage]:
    for name, section in _sections(log).items():
        frames = [frame for _, frame in _read_frames(section)]
        if code.options.is_relocatable:  # The functions that follow need not be the kernel's.
            frames = frames[:1]
        stacks, total = [each.stack_bytes for each in frames], _figures("bytes cumulative", section)
        if registers := _figures("registers", section):
            yield Usage(
                name,
                code.gpu,
                registers[0],
                sum(each.spill_bytes for each in frames),
                sum(each.spill_load_bytes for each in frames),
                max(stacks + total, default=0),
                sum(_figures("bytes smem", section)),
                constant_bytes,
                sum(_figures("barriers", section)),
                # Where calls can recurse, ptxas lists their frames and gives no total.
                is_stack_lower_bound=any(stacks[1:]) and not total,
            )


def _read_frames(log: str) -> Iterator[tuple[str, Frame]]:
    for name, stack, stores, loads in _FRAME.findall(log):
        yield name, Frame(int(stores), int(loads), int(stack))


def _figures(unit: str, section: str) -> list[int]:
    return list(map(int, re.findall(rf"(?:Used|used|,) (\d+) {unit}", section)))
