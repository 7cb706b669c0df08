"""The source map of a compilation that threads share."""

from ptxbuild.core.base.source import Lines
from ptxbuild.core.languages.cuda.runs import Runs
from support.cuda import FLIP
from support.examining import read_file


def test_a_map_stays_whole_if_another_thread_finishes_it_first(
    workspace, nvcc, tmp_path, monkeypatch
):
    compilation = read_file(workspace, tmp_path / "flip.cu", FLIP)
    artifact = compilation.generate(compilation.targets[0])

    def overtaken(runs, job):
        patch.undo()
        artifact.source_map()
        return runs.result(job)

    with monkeypatch.context() as patch:
        patch.setattr(Runs, "result", overtaken)
        lines = artifact.source_map().lines(Lines(FLIP))
    assert {2, 3, 4} <= set(lines)
