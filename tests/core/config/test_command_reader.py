"""From a compiler's command to settings."""

import os
import random
import re
import shlex
from functools import partial

import pytest

from ptxbuild.core.config.command_reader import read_command
from ptxbuild.core.config.command_words import CommandError, split_command
from ptxbuild.core.config.cuda_settings import CudaSettings
from ptxbuild.core.config.options import InvalidOptionError

FILES = {"a.rsp": '-I"/r/a b" @b.rsp', "b.rsp": "-DB=2\n", "loop.rsp": "-optf loop.rsp"}
LOCATE = partial(os.path.join, "/r/build")


def read(command):
    return read_command(split_command(command), LOCATE, "/r", FILES.__getitem__)


@pytest.mark.parametrize(
    ("options", "table"),
    [
        ("-I../a -I /r/b,/c -I=/r --include-path=d", {"include": ["a", "b", "/c", ".", "build/d"]}),
        ("-I/a -iquote /q -Xcompiler=-I/h,-fPIC", {"include": ["/q", "/h", "/a"]}),
        ("-isystem /a -isystem=/b -isystem/c", {"system-include": ["/a", "/b", "/c"]}),
        ("-include cstdint --pre-include=/r/p.h", {"pre-include": ["<cstdint>", "p.h"]}),
        ("-DA -D B=x,C= -DA=2", {"define": {"A": 2, "B": "x", "C": ""}}),
        (r"""'-DS="a,b"' '-DF(a\,b)=a'""", {"define": {"S": '"a,b"', "F(a,b)": "a"}}),
        ("'-DA(x)=1' -UA -UB -DB", {"undefine": ["A"], "define": {"B": 1}}),
        ("-DA=1 -Xcompiler '-DA=2 -D B'", {"define": {"A": 1, "B": 1}}),
        ("--options-file a.rsp", {"include": ["a b"], "define": {"B": 2}}),
        ("-optf=b.rsp -Xcompiler @b.rsp", {"define": {"B": 2}}),
        ("-std=c++14 --std c++17", {"std": 17}),
        ("-use_fast_math --fmad false", {"fast-math": True, "fmad": False}),
        ("-ffast-math -O3 -g", {}),
        ("-dc -lineinfo -G", {"relocatable": True, "line-info": True, "device-debug": True}),
        ("-rdc=true -rdc false", {"relocatable": False}),
        ("-maxrregcount 64", {"max-registers": 64}),
        ("-maxrregcount=lots -std=c++03 -D1x", {}),
        ("-Xptxas -v,-O1 -Xptxas=-dlcm -Xptxas cg", {"ptxas-options": ["-O1", "-dlcm=cg"]}),
        ("-Xcudafe --diag_suppress=a,b -diag-suppress 7", {"suppress-warnings": ["a", "b", 7]}),
        (r"-Wp,-UA,-DB=2 -Xcompiler '-Wp\,-UC'", {"undefine": ["C", "A"], "define": {"B": 2}}),
        ("-Xarch_sm_80 -DA", {}),
        ("-o -G -ccbin -G && nvcc -G", {}),
    ],
)
def test_nvccs_options(options, table):
    found = read(f"ccache /opt/bin/nvcc {options} -c k.cu").cuda
    assert found == CudaSettings.parse(table)


def test_clangs_options():
    found = read(
        "sccache clang++-22 -x cuda --cuda-gpu-arch=sm_80 --offload-arch=sm_86,sm_90a -DA=1,2"
        " --no-offload-arch=sm_86 -std=gnu++2a -fgpu-rdc -ffp-contract=off -Xcuda-ptxas -O2"
        " -Xarch_host -DH --cuda-path=/x -c k.cu"
    )
    table = {"relaxed-constexpr": True, "extended-lambda": True, "define": {"A": "1,2"}, "std": 20}
    table |= {"relocatable": True, "fmad": False, "ptxas-options": "-O2"}
    assert set(found.cuda.values()) == set(CudaSettings.parse(table).values())
    assert found.archs == ("sm_80", "sm_90a")
    left_out = [each.text for each in found.left_out]
    assert left_out == ["sccache clang++-22", "-Xarch_host -DH", "--cuda-path=/x"]


@pytest.mark.parametrize(
    ("options", "archs"),
    [
        ("-arch sm_80", "sm_80"),
        ("--gpu-architecture=compute_80 -code=sm_86", "sm_80"),
        ("'--generate-code=arch=compute_90a,code=[compute_90a,sm_90a]'", "sm_90a"),
        ("-gencode arch=compute_75,code=sm_75 -gencode=code=lto_80,arch=compute_80", "sm_75 sm_80"),
        ("-arch=all-major", "all-major"),
    ],
)
def test_architectures(options, archs):
    assert read(f"nvcc {options} k.cu").archs == tuple(archs.split())


def test_a_wrapper_is_not_mistaken_for_its_host_compiler():
    found = read("wrapper -DA=1,B=2 -ccbin /bin/clang++ -I/lib/clang k.cu")
    assert found.cuda == CudaSettings.parse({"define": {"A": 1, "B": 2}, "include": "/lib/clang"})


def test_a_toolkits_headers_are_left_out(tmp_path):
    (tmp_path / "cccl").mkdir()
    for name in ("cuda_runtime.h", "driver_types.h", "vector_types.h"):
        (tmp_path / name).touch()
    found = read(f"nvcc -I{tmp_path} -isystem {tmp_path}/cccl -I/other")
    assert found.cuda.folders == ("/other",)
    assert sum("CUDA_HOME" in each.reason for each in found.left_out) == 2


@pytest.mark.parametrize("command", ["nvcc @loop.rsp", "nvcc '-DA", 'nvcc "-DA', "nvcc \\"])
def test_what_cannot_be_read(command):
    with pytest.raises(CommandError):
        read(command)


@pytest.mark.parametrize(
    "table",
    [
        {"ptxas-options": ["-o=x"]},
        {"ptxas-options": ["-O1;id"]},
        {"ptxas-options": ["-dlcm"]},
        {"max-registers": True},
        {"max-registers": 256},
        {"suppress-warnings": ["1,--x"]},
        {"undefine": ["A\n#error"]},
    ],
)
def test_settings_that_are_refused(table):
    with pytest.raises(InvalidOptionError):
        CudaSettings.parse(table)


def test_words_are_split_as_by_a_shell():
    rng = random.Random(1)
    for _ in range(3000):
        text = "".join(rng.choices("ab  '\"\\,=\té", k=rng.randrange(12)))
        try:
            expected = shlex.split(text)
        except ValueError:
            with pytest.raises(CommandError):
                split_command(text)
        else:
            assert split_command(text) == expected


def test_no_command_puts_text_of_its_own_among_nvccs_flags():
    names = "-D -U -I -isystem -include -std -Xptxas -Xcompiler -Xcudafe -diag-suppress -maxrregcount -rdc -arch -gencode -ftz -G -ccbin -Xcuda-ptxas -dopt -jtd"
    parts = [
        *"=, ;`'\"\\\n<>A1٣",
        "$(x)",
        "-O1",
        "-dlcm=",
        "cg",
        "true",
        "c++17",
        "--diag_suppress=",
    ]
    rng, flags = random.Random(2), set()
    for _ in range(3000):
        words = [rng.choice(["nvcc", "clang++", "wrapper"])]
        for name in rng.choices(names.split(), k=4):
            value = "".join(rng.choices(parts, k=rng.randrange(4)))
            words += rng.choice([[name, value], [f"{name}={value}"], [name + value]])
        try:
            cuda = read_command(words, LOCATE, "/r", FILES.__getitem__).cuda
        except CommandError:
            continue
        flags.update(cuda.flags)
        assert len(cuda.defines_header.split("\n")) == len(cuda.define) + 1
        arguments = cuda.preprocessor_arguments(lambda path: f"/r/{path}")
        assert all(re.match(r"-I/|-isystem/|-include$|[/\w]", each) for each in arguments)
    assert len(flags) > 10
    assert [each for each in flags if not re.fullmatch(r"-[\w=+-]+", each, re.ASCII)] == []
