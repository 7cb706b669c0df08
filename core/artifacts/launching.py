"""Works out how each kernel of an artifact is launched."""

from collections.abc import Iterator, Mapping, Sequence

from ptxbuild.core.artifacts.artifact import Artifact
from ptxbuild.core.artifacts.signatures import kernel_symbols
from ptxbuild.core.artifacts.written import Written
from ptxbuild.core.base.diagnostics import Place, Spot
from ptxbuild.core.config.launch_comments import LaunchComments
from ptxbuild.core.targets.launch import Launch

Launches = Mapping[str, Sequence[Launch]]  # By the kernel's symbol.


def find_launches(artifact: Artifact, written: Written) -> Launches:
    """The launches of the kernels about which anything is known."""
    kernels = kernel_symbols(artifact.text, artifact.target.arch)
    stated = _stated(kernels, artifact, written)
    in_code = written.launches_in_code([each for each in kernels if None in stated[each]])
    found = {
        kernel: list(dict.fromkeys(_merged(said, each) for each in in_code.get(kernel) or [said]))
        for kernel, said in stated.items()
    }
    return {kernel: launches for kernel, launches in found.items() if launches != [Launch()]}


def _merged(stated: Launch, in_code: Launch) -> Launch:
    """What is stated, with the rest from the code. Shared memory is often sized for one block."""
    return stated.over(in_code) if stated.block in (None, in_code.block) else stated


def _stated(kernels: list[str], artifact: Artifact, written: Written) -> dict[str, Launch]:
    """What comments and settings say. The one nearest to the kernel wins."""
    comments = written.launch_comments()
    for_all = comments[written.unit].for_file.over(written.source.settings.launch)
    stated = dict.fromkeys(kernels, for_all)
    if not kernels or all(
        not each.for_kernels and (path == written.unit or each.for_file == Launch())
        for path, each in comments.items()
    ):
        return stated  # The source map may cost a run of the compiler.
    places = artifact.source_map().places([Spot(names=[each]) for each in kernels])
    placed = {
        kernel: place for kernel, place in zip(kernels, places, strict=True) if place.span.end
    }
    for path, said in comments.items():
        own = {kernel: place for kernel, place in placed.items() if place.path == path}
        for kernel, launch in _commented(own, said):
            stated[kernel] = launch.over(stated[kernel])
    return stated


def _commented(names: dict[str, Place], said: LaunchComments) -> Iterator[tuple[str, Launch]]:
    """What one file's comments say of the kernels that it defines, the weakest first."""
    yield from ((kernel, said.for_file) for kernel in names)
    for line, header, launch in said.for_kernels:
        on_line = [k for k, (name, _) in names.items() if line.start <= name.start <= line.end]
        around = [k for k, (name, _) in names.items() if header.start <= name.start <= header.end]
        is_one_header = len({names[kernel] for kernel in around}) == 1
        yield from ((kernel, launch) for kernel in on_line or around * is_one_header)
