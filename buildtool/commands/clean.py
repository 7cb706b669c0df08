"""`ptxbuild clean`: removes the artifacts that we wrote."""

import sys
from argparse import Namespace

from ptxbuild.buildtool.exits import Exit
from ptxbuild.buildtool.manifests import update_manifests
from ptxbuild.buildtool.outputs import OutputFolder
from ptxbuild.buildtool.request import read_request
from ptxbuild.buildtool.scan import Sources, all_paths, by_out_folder, scan
from ptxbuild.buildtool.status import Status
from ptxbuild.buildtool.terminal import counted, write
from ptxbuild.core.config.finding import has_record


def run(arguments: Namespace) -> int:
    request = read_request(arguments)
    status = Status()
    removed = left = 0
    for folder, sources in by_out_folder(scan(request), request).items():
        if has_record(folder):
            with OutputFolder(folder, [each.root for each in sources], status.waiting) as outputs:
                outputs.claim()
                removed += len(_clean(outputs, sources))
                left += sum(bool(artifact.source) for artifact in outputs.artifacts.values())
                update_manifests(outputs, status.folder_error)
    others = f", and left {left:,} of other projects" if left else ""
    write(f"Removed {counted(removed, 'artifact')}{others}\n", sys.stdout)
    return Exit.FAILURE if status.has_errors else Exit.SUCCESS


def _clean(outputs: OutputFolder, sources: Sources) -> list[str]:
    """Removes our projects' artifacts. Run from outside any project, it removes all."""
    paths = all_paths(sources)
    is_in_project = paths or any(project.settings_path for project in sources)
    if outputs.ownership.is_newcomer and not is_in_project:
        return outputs.remove([each for each in outputs.artifacts.values() if each.source])
    return outputs.remove_ours(paths)
