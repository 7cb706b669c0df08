"""The languages that ptxbuild knows. No other code tells them apart by a file's name.

A language's code is imported when it is first needed, which takes as long as many a build does.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ptxbuild.core.targets.target import Vendor

if TYPE_CHECKING:
    from ptxbuild.core.languages.compilation import Frontend


class Language(NamedTuple):
    """A kind of source: how its files are recognised, and the front end that reads them."""

    name: str
    suffix: str
    editor_ids: tuple[str, ...]
    comment: str
    vendors: tuple[Vendor, ...]
    frontend: "Callable[[], type[Frontend]]"
    named_suffixes: tuple[str, ...] = ()  # Such files are usually products, so they must be named.
    header_suffixes: tuple[str, ...] = ()
    own_header_suffixes: tuple[str, ...] = ()  # Those of them that no other language has.
    is_built: bool = True  # If not, it is generated code already, and is only checked.
    uses_llvm: bool = False  # It needs LLVM's workers, and takes the libraries in `link`.
    takes_compile_commands: bool = False
    has_templates: bool = False  # One line may define several functions.
    # Files with these often lie about in projects that do not build them. `sources.py` says when
    # they count. Those with any other `suffix` always do.
    optional_suffixes: tuple[str, ...] = ()
    mark: str = ""  # A pattern that such a file must hold, to count although nothing asks for it.
    table: str = "cuda"  # The one in the settings that steers its compiler.

    @property
    def found_suffixes(self) -> tuple[str, ...]:
        """Those of the sources that can be found without being named."""
        return tuple(dict.fromkeys((self.suffix, *self.optional_suffixes)))

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (*self.found_suffixes, *self.named_suffixes)

    @property
    def has_headers(self) -> bool:
        """Whether its results depend on more files than the source and its libraries."""
        return bool(self.header_suffixes)


def _ir() -> "type[Frontend]":
    from ptxbuild.core.languages.ir.frontend import IrFrontend

    return IrFrontend


def _cuda() -> "type[Frontend]":
    from ptxbuild.core.languages.cuda.frontend import CudaFrontend

    return CudaFrontend


def _hip() -> "type[Frontend]":
    from ptxbuild.core.languages.clang.frontend import HipFrontend

    return HipFrontend


def _opencl() -> "type[Frontend]":
    from ptxbuild.core.languages.clang.frontend import OpenClFrontend

    return OpenClFrontend


def _amdgcn() -> "type[Frontend]":
    from ptxbuild.core.languages.amdgcn.compilation import AmdgcnFrontend

    return AmdgcnFrontend


def _ptx() -> "type[Frontend]":
    from ptxbuild.core.languages.ptx.compilation import PtxFrontend

    return PtxFrontend


_NVIDIA, _AMD = (Vendor.NVIDIA,), (Vendor.AMD,)
_CPP_SOURCES = (".cpp", ".cc", ".cxx", ".c")  # CUDA only if named, or by `-x cu` in a command.
_CPP_HEADERS = (".cuh", ".h", ".hpp", ".hh", ".hxx", ".inl", ".inc", ".tpp", ".ipp")

IR = Language(
    "IR",
    ".ll",
    ("llvm", "llvm-ir", "ll"),
    ";",
    tuple(Vendor),
    _ir,
    (".bc",),
    uses_llvm=True,
    optional_suffixes=(".llir",),
)
CUDA = Language(
    "CUDA",
    ".cu",
    ("cuda", "cuda-cpp"),
    "//",
    _NVIDIA,
    _cuda,
    (),
    _CPP_HEADERS,
    (".cuh",),
    takes_compile_commands=True,
    has_templates=True,
)
PTX = Language("PTX", ".ptx", ("ptx",), "//", _NVIDIA, _ptx, is_built=False)
HIP = Language(
    "HIP",
    ".hip",
    ("hip",),
    "//",
    _AMD,
    _hip,
    header_suffixes=_CPP_HEADERS,
    uses_llvm=True,
    takes_compile_commands=True,
    has_templates=True,
    optional_suffixes=(".hip",),
    table="hip",
)
OPENCL = Language(
    "OpenCL",
    ".cl",
    ("opencl",),
    "//",
    tuple(Vendor),
    _opencl,
    header_suffixes=(".h", ".clh", ".inc"),
    uses_llvm=True,
    has_templates=True,
    optional_suffixes=(".cl",),
    mark=r"(?i)kernel\w*\s+(?:void|__attribute)|void\s+_*kernel",  # Lisp has this suffix too.
    table="opencl",
)
AMDGCN = Language(
    "AMD assembly",
    ".amdgcn",
    ("amdgcn",),
    ";",
    _AMD,
    _amdgcn,
    is_built=False,
    optional_suffixes=(".amdgcn",),
)
LANGUAGES = (IR, CUDA, HIP, OPENCL, PTX, AMDGCN)
# What Triton writes of one kernel. The assembly comes first, since that is what it runs.
TRITON_SUFFIXES = (PTX.suffix, AMDGCN.suffix, *IR.optional_suffixes)

_BY_SUFFIX = {s: each for each in LANGUAGES for s in each.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])


def source_language(path: str) -> Language:
    """The language of a file that the user calls a source. C++ is CUDA, and any other is IR."""
    return language_of(path) or (CUDA if path.endswith(_CPP_SOURCES) else IR)


def includers_of(path: str) -> tuple[Language, ...]:
    """The languages in which the file is a header, going by its name."""
    return tuple(each for each in LANGUAGES if path.endswith(each.header_suffixes))


def language_in_editor(path: str, editor_id: str = "") -> Language | None:
    """A document's language, by its id or else by its suffix. Editors often mistake `.ll`."""
    by_id = (each for each in LANGUAGES if editor_id in each.editor_ids)
    by_suffix = (e for e in LANGUAGES if path.endswith((*e.found_suffixes, *e.own_header_suffixes)))
    if path.endswith(HIP.suffix):  # Editors that know no HIP are often told to take it for CUDA.
        return HIP
    return next(by_id, next(by_suffix, None))
