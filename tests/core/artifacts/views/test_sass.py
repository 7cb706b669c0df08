import re
import subprocess

import pytest

from ptxbuild.core.artifacts.views.view import ViewKind
from ptxbuild.core.editing.answers import Products
from ptxbuild.core.editing.sass import SassReading
from ptxbuild.core.registry import IR
from ptxbuild.core.tools.nvdisasm import Nvdisasm
from support.compiling import TRIPLE, ir_source

MODULE = f"""{TRIPLE}
@first = addrspace(1) global i32 0
declare i32 @vprintf(ptr, ptr)
declare ptr @malloc(i64)
define ptx_kernel void @divide(ptr %p, float %x, float %y) {{
  %q = fdiv float %x, %y
  store float %q, ptr %p
  ret void
}}
define ptx_kernel void @widely(ptr %p, double %x, double %y) {{
  %q = fdiv double %x, %y
  store double %q, ptr %p
  ret void
}}
define ptx_kernel void @print(ptr %p) {{
  store i32 1, ptr addrspace(1) @first
  call i32 @vprintf(ptr %p, ptr null)
  ret void
}}
define ptx_kernel void @allocate(ptr %p) {{
  %m = call ptr @malloc(i64 8)
  store ptr %m, ptr %p
  ret void
}}
"""
VARIABLES = TRIPLE + "".join(
    f"@v{n} = {'internal' * (n % 2)} addrspace(1) global i32 0\n"
    f"define ptx_kernel void @k{n}() {{\nstore volatile i32 1, ptr addrspace(1) @v{n}\nret void\n}}\n"
    for n in range(4)
)


def sass(workspace, text, *names, **settings):
    compilation = workspace.read(ir_source(text, **settings), IR, None)
    target = compilation.targets[0]
    return compilation.view(target, ViewKind.SASS, names), compilation.generate(target).text


def instructions(text):
    found = re.findall(r"/\*\w+\*/\s+(.*?)\s*;", re.sub(r"(\.L_x_|__internal_)\d+", "", text))
    return [" ".join(each.split()) for each in found if each != "NOP"]


@pytest.mark.parametrize(
    ("text", "name"),
    [(MODULE, "widely"), (MODULE, "print"), (MODULE, "allocate"), (VARIABLES, "k2")],
    ids=["routine", "printf", "malloc", "variables"],
)
def test_one_kernel_is_as_in_the_whole_cubin(workspace, ptxas, nvdisasm, tmp_path, text, name):
    view, ptx = sass(workspace, text, name, arch=["sm_90"])
    (tmp_path / "k.ptx").write_text(ptx)
    subprocess.run([ptxas, "-arch=sm_90", "k.ptx", "-o", "k.cubin"], cwd=tmp_path, check=True)
    whole = subprocess.check_output([nvdisasm, "-c", tmp_path / "k.cubin"], text=True)
    own = whole.partition(f"\n.text.{name}:")[2].partition("//-----")[0]
    assert instructions(view.text) == instructions(own) != []


def test_an_edit_elsewhere_moves_the_lines_and_runs_nothing(new_workspace, nvdisasm, monkeypatch):
    cold, _ = sass(new_workspace(), "\n" + MODULE, "widely")
    workspace = new_workspace()
    sass(workspace, MODULE, "divide", "widely")
    monkeypatch.delattr(Nvdisasm, "run")
    edited = MODULE.replace("  store float", "  store volatile i32 0, ptr %p\n  store float")
    view, _ = sass(workspace, edited, "widely")
    assert view == cold
    assert {"store double %q, ptr %p"} == {
        edited.split("\n")[line].strip() for text, line in view.lines if " STG" in text
    }


def test_hover_knows_each_opcode_and_operand(workspace, nvdisasm):
    text = sass(workspace, MODULE, arch=["sm_120"])[0].text
    reading = SassReading(text)

    def hover(offset):
        found = reading.hover(offset, Products())
        return found and found.markdown

    opcodes = list(re.finditer(r"\*/\s+(?:@\S+ )?(\S+)", text))
    assert len(opcodes) > 50
    assert all(hover(each.start(1)).startswith(f"### `{each[1]}`") for each in opcodes)
    assert "`.64`: 64 bits" in hover(text.index("STG.E.64") + 7)
    assert "constant bank" in hover(text.index("c[0x0]"))
    assert "uniform register" in hover(text.index(" UR4") + 1)
    assert hover(text.index("live")) is None
