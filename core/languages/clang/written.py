"""What the examination of an artifact needs to know of a source in OpenCL C or HIP."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ptxbuild.core.config.directives import Directives
from ptxbuild.core.config.inputs import Source
from ptxbuild.core.ir.outline import Outline
from ptxbuild.core.ir.symbols import variable_names
from ptxbuild.core.ir.tokens import bare
from ptxbuild.core.languages.cpp.written import WrittenCpp
from ptxbuild.core.targets.launch import Launch


class WrittenForClang(WrittenCpp):
    """As for CUDA, whose launches HIP shares. In OpenCL an attribute gives a kernel's block."""

    def __init__(
        self, source: Source, directives: Directives, headers: Sequence[str], irs: Sequence[Outline]
    ) -> None:
        super().__init__(source, directives, headers)
        self._irs = irs

    def variables(self) -> set[str]:
        return {name for ir in self._irs for name in variable_names(ir)}

    def launches_in_code(self, kernels: Sequence[str]) -> Mapping[str, Sequence[Launch]]:
        required = {name: [launch] for ir in self._irs for name, launch in _required_blocks(ir)}
        return {**super().launches_in_code(kernels), **required}


def _required_blocks(ir: Outline) -> Iterator[tuple[str, Launch]]:
    """Each `reqd_work_group_size`. LLVM does not carry it into PTX."""
    for function in ir.definitions:
        if attached := re.search(r"!reqd_work_group_size (!\d+)", function.head):
            x, y, z = map(int, re.findall(r"i\d+ (\d+)", ir.by_name[attached[1]].text))
            yield bare(function.name), Launch((x, y, z))
