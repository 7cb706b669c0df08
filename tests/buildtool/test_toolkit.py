"""Which toolkit is used, and which headers it finds."""

from pathlib import Path

import pytest

from support.cuda import compiled, cuda_kernel

pytestmark = pytest.mark.usefixtures("nvcc")


@pytest.fixture
def other_toolkit(nvcc, tmp_path):
    """A second toolkit, made of links, with one more header."""
    real, other = Path(nvcc).resolve().parents[1], tmp_path / "toolkit"
    for folder in ("bin", "include"):
        (other / folder).mkdir(parents=True)
        for each in (real / folder).iterdir():
            (other / folder / each.name).symlink_to(each)
    (other / "nvvm").symlink_to(real / "nvvm")
    (other / "include/only_here.h").write_text("#define VALUE 7")
    return other


def install(packages, path, text):
    (packages / path).parent.mkdir(parents=True, exist_ok=True)
    (packages / path).write_text(text)


def test_cuda_home_wins_over_the_extra(project, other_toolkit, nvcc, monkeypatch):
    project.write("k.cu", cuda_kernel("VALUE", ["<only_here.h>"]))
    monkeypatch.setenv("CUDA_HOME", "")
    message = project.build(status=1).stderr
    assert f"toolkit in use is {Path(nvcc).resolve().parents[1]}" in message
    assert "`include` under `[cuda]`" in message
    monkeypatch.setenv("CUDA_HOME", "../toolkit")
    assert project.build().stderr == ""
    assert project.stores(7)
    assert project.run("doctor").stdout.count(str(other_toolkit)) == 4


def test_what_cuda_home_lacks_is_told(project, other_toolkit, monkeypatch):
    project.write("k.cu", cuda_kernel())
    (other_toolkit / "bin/nvcc").unlink()
    for home, fault in ((other_toolkit, "has no nvcc;"), (other_toolkit / "no", "is not a folder")):
        monkeypatch.setenv("CUDA_HOME", str(home))
        sentence = f"CUDA_HOME names {home}, which {fault}"
        assert project.build().stderr.count(sentence) == 1
        assert sentence in project.run("doctor").stdout


def test_headers_of_wheels_come_after_all_others(project, tmp_path, monkeypatch):
    packages = tmp_path / "site packages"
    monkeypatch.setenv("PYTHONPATH", str(packages))
    asking = "#if __has_include(<extra.h>)\n#include <extra.h>\n#else\n#define VALUE 1\n#endif\n"
    project.write("k.cu", asking + cuda_kernel("VALUE", ["<cuda_fp16.h>"]))
    project.build()
    assert project.stores(1)
    install(packages, "nvidia/cuda_runtime/include/extra.h", "#error of another compiler")
    install(packages, "nvidia/cu12/include/extra.h", "#error of another release")
    install(packages, "nvidia/nccl/include/cuda_fp16.h", "#error the toolkit has its own")
    layouts = ["cutlass_library/source/include", "nvidia/nccl/include", "nvidia/cudnn/include"]
    for value, layout in enumerate(layouts, 2):
        install(packages, f"{layout}/extra.h", f"#define VALUE {value}")
        project.build()
        assert project.stores(value)
    project.write("include/extra.h", "#define VALUE 9")
    project.build("-Iinclude")
    assert project.stores(9)
    project.build("-I", packages / layouts[0], "-Iinclude")
    assert project.stores(2)


def test_environments_share_a_result_only_if_their_wheels_agree(project, tmp_path, monkeypatch):
    project.write("k.cu", cuda_kernel("VALUE", ["<extra.h>"]))
    for name, value, sources in (("a", 1, ["k.cu"]), ("b", 1, []), ("c", 2, ["k.cu"])):
        install(tmp_path / name, "nvidia/cudnn/include/extra.h", f"#define VALUE {value}")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / name))
        assert compiled(project.build()) == sources
        assert project.stores(value)


def test_a_missing_header_names_its_wheel(project):
    project.write("k.cu", cuda_kernel(1, ["<cutlass/no_such_header.h>"]))
    assert "install the package nvidia-cutlass" in project.build(status=1).stderr


@pytest.mark.parametrize("header", ["cublas_helpers.h", "cutlass/no_such_header.h"])
def test_no_wheel_is_named_that_would_not_help(project, tmp_path, monkeypatch, header):
    install(tmp_path / "packages", "cutlass_library/source/include/cutlass/cutlass.h", "")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "packages"))
    project.write("k.cu", cuda_kernel(1, [f"<{header}>"]))
    assert "directory; add its folder" in project.build(status=1).stderr


def test_the_extra_has_the_profiler_header(project):
    project.write("k.cu", cuda_kernel(1, ["<cuda_profiler_api.h>"]))
    project.build()
    assert project.stores(1)
