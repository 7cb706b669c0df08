"""Random edits of CUDA sources, and a project that is built after each as `watch` would."""

import re

from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.config.inputs import Source, gather_inputs
from ptxbuild.core.config.options import Options
from ptxbuild.core.config.project import FileSettings

_NEW_KERNEL = '\nextern "C" __global__ void added_{n}(int *p) {{ p[threadIdx.x] = {n}; }}\n'
_NEW_HOST = "\nint host_{n}(int x) {{\n  return x + {n};\n}}\n"
# What each kind of edit looks for and puts there. Where it lands decides whether it changes a
# kernel, a device function, a template or a macro, in the source or in a header.
EDITS = {
    "index": (r"\bthreadIdx\.x\b", r"(threadIdx.x + {n})"),
    "loop": (r"(?<=for \()(?:\w+ )+\w+ = ", r"\g<0>{n} + "),
    "return": (r"\breturn [^;{}\\]+;", r'{{ asm volatile("// {n}"); \g<0> }}'),
    "macro line": (r"(?m)^([A-Z_]+\(.*, .*\bx\b.*)\)$", r"\1 + decltype(x)({n}.f))"),
    "constant": (r"(#define \w+ |const(?:expr)? int \w+ = )(\d+)\b", r"\1(2 * \2)"),
    "signature": (r"__(?:global|device)__ [\w ]+\([^(){};]+(?=\)[ \\\n]*\{)", r"\g<0>, int more_{n} = 0"),
    "new kernel": (r"\Z", _NEW_KERNEL),
    "removed kernel": (r'(?m)^(?:extern "C" __global__ void added_.*|[A-Z_]+\(\w+, .*\);?)\n', ""),
    "comment": (r"(?m)(?<!\\\n)^", "// Note {n}.\n" + "\n" * 9),
    "new host function": (r"\Z", _NEW_HOST),
    "host function": (r"(?<=\(int x\) \{\n)  return x", r"  int unused_{n};\n\g<0> * {n}"),
}  # fmt: skip
_WEIGHTS = {"index": 5, "loop": 4, "return": 3, "macro line": 4, "comment": 2, "host function": 2}


def random_edit(chance, source, headers, number):
    """The kind of edit, the file and its new text."""
    while True:
        (kind,) = chance.choices(list(EDITS), [_WEIGHTS.get(each, 1) for each in EDITS])
        pattern, template = EDITS[kind]
        is_for_header = headers and "new" not in kind and chance.random() < 0.25
        text = (path := chance.choice(headers) if is_for_header else source).read_text()
        if found := list(re.finditer(pattern, text)):
            at = chance.choice(found)
            new = at.expand(template.format(n=number))
            return kind, path, text[: at.start()] + new + text[at.end() :]


def cuda_source(path, arch="sm_80", root=None, **cuda):
    options, root = Options.parse({"arch": [arch]}), str(root or path.parent)
    settings = FileSettings(options, cuda=CudaSettings.parse(cuda), root=root)
    return Source(str(path), path.read_bytes(), gather_inputs(settings))


def ptx_of(build):
    assert not build.failed, build.diagnostics
    (ptx,) = build.artifacts.values()
    return ptx


def kernel_codes(ptx):
    """Each kernel's code, with what it names spelled out and without module-wide numbers."""
    variables = dict(re.findall(r"(?m)^\.global .* (\S+?)(\[\d+\] = .*)$", ptx))
    ptx = re.sub(r"\$str[$\d]*|__unnamed_\d+", lambda each: variables.get(each[0], ""), ptx)
    ptx = re.sub(r"(\$L__BB|__local_depot|callseq )\d+|\t// demoted variable\n.*\n", r"\1", ptx)
    found = re.findall(r"(?ms)^(?:\.\w+ )?\.entry (\S+)\((.*?)^\}$", ptx)
    return {name: code.split() for name, code in found}


def difference(draft, whole):
    """Why a draft is not the whole compile, byte for byte."""
    if kernel_codes(draft) != kernel_codes(whole):
        return "a kernel's code"
    declarations = [re.findall(r"(?m)^\.(?!.*\.entry).*", each) for each in (draft, whole)]
    if sorted(declarations[0]) != sorted(declarations[1]):
        return "declarations that are no longer used, or the numbers of strings"
    if declarations[0] != declarations[1]:
        return "the order of declarations"
    code = [[line for line in each.split("\n") if line.strip()[:2] not in ("", "//")] for each in (draft, whole)]  # fmt: skip
    return "comments or blank lines" if code[0] == code[1] else "the order of kernels, or numbering"
