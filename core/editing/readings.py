"""Which kind of reading answers for each language."""

from ptxbuild.core.editing.amdgcn import AmdgcnReading
from ptxbuild.core.editing.answers import Reading
from ptxbuild.core.editing.cuda import CudaReading
from ptxbuild.core.editing.ir.reading import IrReading
from ptxbuild.core.editing.ptx.reading import PtxReading
from ptxbuild.core.reference import lookup, ptx
from ptxbuild.core.registry import AMDGCN, CUDA, IR, PTX, Language

_READINGS: dict[Language | None, type[Reading]] = {
    IR: IrReading,
    CUDA: CudaReading,
    PTX: PtxReading,
    AMDGCN: AmdgcnReading,
}


def read(text: str, language: Language | None, previous: Reading | None = None) -> Reading:
    return _READINGS.get(language, Reading)(text, previous)


def explain_completion(word: str, language_name: str) -> str | None:
    """The reference's page, as Markdown. A word such as `add` has one in PTX and one in IR."""
    entry = (ptx if language_name == PTX.name else lookup).lookup(word)
    return entry.markdown() if entry else None
