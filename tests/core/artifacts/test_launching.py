"""Comments and settings that say how kernels are launched."""

import pytest

from ptxbuild.core.base.diagnostics import SourceError
from ptxbuild.core.config.directives import read_directives
from ptxbuild.core.config.errors import SettingsError
from ptxbuild.core.targets.launch import Launch
from support.cuda import PTX_HEADER
from support.examining import launches_of, read_file

IR = """\
; ptxbuild: dynamic-shared=2K
define {0} void @a() {{ ; ptxbuild: block=32,8
  ret void
}}
define {0} void @b(i32 %x,
    i32 %y) {{ ; ptxbuild: block=64 dynamic-shared=0
  ret void
}}
define {0} void @c() {{
  ret void
}}
"""


@pytest.mark.parametrize(("convention", "arch"), [("ptx", "sm_80"), ("amdgpu", "gfx90a")])
def test_the_nearest_wins_in_ir(workspace, tmp_path, convention, arch):
    (tmp_path / "ptxbuild.toml").write_text(
        f'arch = "{arch}"\nblock = [4, 4, 4]\ndynamic-shared = 8'
    )
    assert launches_of(workspace, tmp_path / "k.ll", IR.format(f"{convention}_kernel")) == {
        "a": [Launch((32, 8, 1), 2048)],
        "b": [Launch((64, 1, 1), 0)],
        "c": [Launch((4, 4, 4), 2048)],
    }


def test_ptx(workspace, tmp_path):
    text = ".entry a(\n.param .u32 n\n) // ptxbuild: block=96\n{\nret;\n}\n.entry b()\n{\nret;\n}\n"
    assert launches_of(workspace, tmp_path / "k.ptx", PTX_HEADER + text) == {
        "a": [Launch((96, 1, 1))]
    }


def test_cuda_with_templates_macros_and_headers(workspace, tmp_path, nvcc):
    (tmp_path / "h.cuh").write_text(
        '// ptxbuild: block=16\nextern "C" __global__ void inner(int *p) { *p = 1; }\n'
    )
    text = """\
        // ptxbuild: dynamic-shared=64
        #include "h.cuh"
        template <int N> // ptxbuild: block=8,8
        __global__ void
        t(int *p) { *p = N; }
        template __global__ void t<1>(int *);
        template __global__ void t<2>(int *);
        #define OP(name) extern "C" __global__ void name(int *p) { *p = 2; }
        OP(x) // ptxbuild: block=3
        OP(y)
    """
    assert launches_of(workspace, tmp_path / "k.cu", text) == {
        "inner": [Launch((16, 1, 1), 64)],
        "_Z1tILi1EEvPi": [Launch((8, 8, 1), 64)],
        "_Z1tILi2EEvPi": [Launch((8, 8, 1), 64)],
        "x": [Launch((3, 1, 1), 64)],
        "y": [Launch(None, 64)],
    }


def test_they_recompile_nothing(workspace, tmp_path):
    text = IR.format("ptx_kernel")
    assert read_file(workspace, tmp_path / "k.ll", text).build().work.functions
    (tmp_path / "ptxbuild.toml").write_text("block = 128")
    assert read_file(workspace, tmp_path / "k.ll", text.replace("=64", "=96")).build().work.is_empty


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("block=0", "one to three whole numbers"),
        ("block=1,2,3,4", "one to three whole numbers"),
        ("block=", "one to three whole numbers"),
        ("block=64,32", "2,048 threads"),
        ("dynamic-shared=lots", "number of bytes"),
        ("blok=32", "did you mean `block`"),
    ],
)
def test_bad_comments(words, complaint):
    with pytest.raises(SourceError, match=complaint):
        read_directives(f"// ptxbuild: {words}", "//")


@pytest.mark.parametrize("setting", ["block = true", "block = [[1]]", "dynamic-shared = -1"])
def test_bad_settings(workspace, tmp_path, setting):
    (tmp_path / "ptxbuild.toml").write_text(f"\n{setting}")
    with pytest.raises(SettingsError) as raised:
        read_file(workspace, tmp_path / "k.ll", "")
    assert raised.value.line == 2
