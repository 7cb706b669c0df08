"""A project: its root folder, and what its settings say about each file."""

import os
from typing import NamedTuple

from ptxbuild.core.base.paths import relative_path
from ptxbuild.core.config.budget import Budget
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.config.database import Database
from ptxbuild.core.config.globs import Globs
from ptxbuild.core.config.options import Options
from ptxbuild.core.targets.launch import Launch

DEFAULT_OUT_DIR = os.path.join("build", "ptx")
RECORD_NAME = ".ptxbuild.sqlite"  # It marks an output folder.


class FileSettings(NamedTuple):
    """All that is said about a source from outside it."""

    options: Options = Options()
    link: tuple[str, ...] = ()  # Absolute paths.
    rules: tuple[tuple[str, str], ...] = ()  # A rule's name, and a severity or "off".
    command_line: Options = Options()
    first_arch_only: bool = False
    cuda: CudaSettings = CudaSettings()  # From the table of its language, such as `[hip]`.
    budget: Budget = Budget()
    root: str = ""  # Of its project.
    launch: Launch = Launch()
    performance_hints: bool = True  # The command line wants them only when it is told to.
    follows_threads: bool = True  # That takes time, and adds nothing to the figures.


class Section(NamedTuple):
    """The top of a settings file, or one of its overrides."""

    files: Globs
    options: Options
    link: tuple[str, ...] | None
    rules: tuple[tuple[str, str], ...]
    compilers: tuple[tuple[str, CudaSettings], ...]  # By the names of the tables that it has.
    budget: Budget
    launch: Launch


class Project(NamedTuple):
    """A root folder and its settings."""

    root: str
    settings_path: str | None = None
    sources: Globs = Globs(())
    exclude: Globs = Globs(())
    out_dir: str = DEFAULT_OUT_DIR  # From the root.
    sections: tuple[Section, ...] = ()
    compile_commands: str | bool = True  # The database's path, or whether to look for one.
    database: Database | None = None

    @property
    def has_overrides(self) -> bool:
        return len(self.sections) > 1

    @property
    def command_files(self) -> list[str]:
        """The database, and the files of options that have been read for it so far."""
        return list({self.database.path: None, **self.database.stamps}) if self.database else []

    @property
    def settings_and_libraries(self) -> list[str]:
        libraries = (path for section in self.sections for path in section.link or ())
        return [*filter(None, [self.settings_path]), *libraries]

    @property
    def include_folders(self) -> list[str]:
        """All that its tables name, from the root."""
        tables = (table for section in self.sections for _, table in section.compilers)
        return [folder for table in tables for folder in table.folders]

    @property
    def out_folder(self) -> str:
        return os.path.normpath(os.path.join(self.root, self.out_dir))

    def relative(self, path: str) -> str:
        """An absolute path as patterns see it."""
        below = path.removeprefix(self.root + os.sep)
        return (relative_path(path, self.root) if below == path else below).replace(os.sep, "/")

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self.exclude.match(self.relative(path))

    def lists(self, path: str) -> bool:
        """Whether `sources` takes in the file, as it does every file when it is not set."""
        return not self.sources or self.sources.match(self.relative(path))

    def has_table(self, name: str) -> bool:
        return any(name in dict(section.compilers) for section in self.sections)

    def settings_for(self, path: str, command_line: Options, table: str = "cuda") -> FileSettings:
        """What the sections say about a file, with one compiler's table. Later ones win."""
        options, cuda, budget, launch = Options(), CudaSettings(), Budget(), Launch()
        link: tuple[str, ...] = ()
        rules: dict[str, str] = {}
        for section in self.sections:
            if not section.files or section.files.match(self.relative(path)):
                options = section.options.over(options)
                link = link if section.link is None else section.link
                rules.update(section.rules)
                cuda = dict(section.compilers).get(table, CudaSettings()).over(cuda)
                budget = section.budget.over(budget)
                launch = section.launch.over(launch)
        levels = tuple(sorted(rules.items()))
        return FileSettings(
            options,
            link,
            levels,
            command_line,
            cuda=cuda,
            budget=budget,
            root=self.root,
            launch=launch,
        )
