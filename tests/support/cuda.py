"""CUDA and PTX snippets, and copies of the examples."""

import os
import shutil
import subprocess
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
PTX_HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"
FLIP = """\
extern "C" __global__ void flip(int *out, int bits) {
  int lane, unused;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  int flipped = bits ^ 255;
  out[lane] = flipped;
}
"""


def cuda_kernel(value=1, includes=()):
    lines = "".join(f"#include {name}\n" for name in includes)
    return f'{lines}extern "C" __global__ void k(int *p) {{ *p = {value}; }}\n'


def ptx_kernel(name="k", instruction="mov.u32 %r0, %tid.x;"):
    return (
        f".visible .entry {name}(.param .u64 out)\n{{\n  .reg .b32 %r<1>;\n  .reg .b64 %rd<1>;\n"
        f"  ld.param.u64 %rd0, [out];\n  {instruction}\n  st.global.u32 [%rd0], %r0;\n  ret;\n}}\n"
    )


def copy_examples(project):
    ignored = shutil.ignore_patterns("build")
    shutil.copytree(EXAMPLES, project.root, dirs_exist_ok=True, ignore=ignored)


def compiled(result):
    """The sources that a build did not find in a cache."""
    lines = result.stdout.splitlines()
    return sorted(line.split()[1] for line in lines if "] compiled " in line)


def configure_samples(shared, root, cmake, nvcc, generator="Unix Makefiles"):
    """Copies NVIDIA's samples to `root`, and has CMake write their compile commands."""
    corpus = shared / "corpus/cuda-samples"
    shutil.copytree(corpus, root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(root):
        os.chmod(folder, 0o755)
    libraries = Path(nvcc).parents[1] / "lib"  # CMake does not know the layout of the wheels.
    hints = [f"-DCUDA_CUDART={each}" for each in libraries.glob("libcudart.so.*")]
    configure = [cmake, "-G", generator, "-Bbuild", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    environment = os.environ | {"CUDACXX": nvcc, "LIBRARY_PATH": str(libraries)}
    subprocess.run(
        [*configure, *hints],
        cwd=root,
        env=environment,
        check=True,
        stdout=subprocess.DEVNULL,
    )
