import re
import subprocess

from ptxbuild.core.reference.cuda_names import IN_PTX
from ptxbuild.core.reference.lookup import lookup, near_matches

# The first that fits a name gives its arguments.
ARGUMENTS = {
    r".*\..": "",
    r".*(Idx|Dim)": ".x",
    r"clock64|__activemask|__syncthreads|__syncwarp|__threadfence.*": "()",
    r"__shfl.*|__byte_perm|__dp4a": "(a, b, c)",
    r"__match_all_sync": "(a, b, (int *)p)",
    r".*_sync": "(a, b)",
    r"atomicCAS": "(p, a, b)",
    r"atomic.*": "(p, a)",
    r"__ldg": "(p)",
    r".*": "(a)",
}


def kernel_using(number, name):
    use = name + next(each for kind, each in ARGUMENTS.items() if re.fullmatch(kind, name))
    is_void = re.fullmatch("__(syncthreads|syncwarp|threadfence.*|nanosleep)", name)
    parameters = "unsigned *p, unsigned a, unsigned b, unsigned c"
    return f'extern "C" __global__ void k{number}({parameters}) {{ {"" if is_void else "p[1] ="} {use}; }}\n'


def test_each_name_becomes_its_ptx(nvcc, tmp_path):
    (tmp_path / "k.cu").write_text("".join(map(kernel_using, range(len(IN_PTX)), IN_PTX)))
    subprocess.run([nvcc, "-ptx", "-arch=sm_80", "k.cu"], cwd=tmp_path, check=True)
    kernels = (tmp_path / "k.ptx").read_text().split(".entry")[1:]
    for (name, in_ptx), code in zip(IN_PTX.items(), kernels, strict=True):
        words = [set(each.split(".")) for each in re.findall(r"[%\w.]+", code)]
        assert any(set(in_ptx.split(".")) <= each for each in words), name
        assert lookup(name).summary == lookup(in_ptx).summary


def test_a_misspelt_name_is_matched():
    assert "__shfl_down_sync" in near_matches("__shfl_down")
