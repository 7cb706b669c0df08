"""The way in for IR. The compiler is imported only for a source that no cache has."""

import re
from importlib import import_module

from ptxbuild.core.artifacts.results import Build
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.config.project import FileSettings
from ptxbuild.core.languages.compilation import Compilation, Frontend
from ptxbuild.core.languages.ir.stored_files import download_file, recall_file
from ptxbuild.core.tools.ptxas import PtxasOptions


class IrFrontend(Frontend):
    def read(self, source: Source, previous: Compilation | None = None) -> Compilation:
        from ptxbuild.core.languages.ir.compilation import IrCompilation

        return IrCompilation(source, self, previous)

    @staticmethod
    def preload() -> None:
        for name in ("compilation", "excerpt_compilation", "function_code"):
            import_module(f"{__package__}.{name}")

    def recall(self, source: Source) -> Build | None:
        artifacts = recall_file(source, self.runner.cache)
        return Build(artifacts=artifacts) if artifacts else None

    def download(self, source: Source) -> Build | None:
        artifacts = download_file(source, self.runner.cache)
        return Build(artifacts=artifacts) if artifacts else None

    def ptxas_options(self, ptx: str, arch: str, settings: FileSettings) -> PtxasOptions:
        """No options, but for a library: a module that exports functions and has no kernel."""
        is_library = ".entry " not in ptx and re.search(r"\n\.(?:visible|weak) \.func\b", ptx)
        return PtxasOptions().as_relocatable() if is_library else PtxasOptions()

    def repair(self, source: Source) -> bytes | None:
        from ptxbuild.core.languages.ir.repairing import repair

        return repair(source.data, source.inputs, self.runner)
