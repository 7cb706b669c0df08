"""Finds the symbols that AMDGPU assembly needs of a linker."""

import re
from collections.abc import Collection, Iterator

from ptxbuild.core.amdgcn.functions import bodies

# Each pattern that searches the whole text starts with a literal, which keeps it quick.
_NAME = r'("[^"\n]*+"|[\w.$]++)'
_RELOCATION = re.compile(r"@(?:gotpc)?rel(?:32@lo|64)?(?![\w@])")
_USE = re.compile(rf"\s+s_[^;]*[ (]{_NAME}$")
_LABEL = re.compile(rf"\n{_NAME}(?::| = )")
_OTHERWISE_SETTLED = re.compile(rf"\.(?:set|weak|comm|lcomm)\s+{_NAME}")
_OF_THIS_OBJECT = re.compile(rf"\.(?:hidden|protected)\s+{_NAME}")
# LLVM takes the module's highest count for a callee of which it knows nothing.
_CALLS_UNKNOWN = re.compile(r'\t\.set "?(?:\.L)?(.+)\.num_vgpr"?, .*amdgpu\.max_num_vgpr')


def undefined_symbols(assembly: str, variables: Collection[str]) -> Iterator[tuple[str, int]]:
    """Each symbol that is used and not defined, with the offset of its first use.

    A variable that the host may define before it loads the code is left out. The assembly does not
    tell it from a function, so `variables` does.
    """
    if not _RELOCATION.search(assembly):
        return
    known = {*_LABEL.findall(assembly), *_OTHERWISE_SETTLED.findall(assembly)}
    own, callers = set(_OF_THIS_OBJECT.findall(assembly)), set(_CALLS_UNKNOWN.findall(assembly))
    for function, span in bodies(assembly):
        for end in (each.start() for each in _RELOCATION.finditer(assembly, *span)):
            use = _USE.match(assembly, assembly.rfind("\n", 0, end), end)
            if use is None or use[1] in known:
                continue
            name = use[1].strip('"')
            if use[1] in own or (function in callers and name not in variables):
                known.add(use[1])
                yield name, use.start(1)
