"""The CMake module, against Ninja with `llc`."""

from benchmarks.measuring import CORES, PTXBUILD, Row, many_files, time_ninja

CMAKE_LISTS = """
cmake_minimum_required(VERSION 3.20)
project(many NONE)
execute_process(COMMAND "${PTXBUILD_EXECUTABLE}" cmake
  OUTPUT_VARIABLE module OUTPUT_STRIP_TRAILING_WHITESPACE)
include("${module}")
file(GLOB_RECURSE sources *.ll)
ptxbuild_add_kernels(kernels SOURCES ${sources} ARCHS sm_80)
"""


def cmake_module(project):
    many_files(project, 300)
    (project.root / "CMakeLists.txt").write_text(CMAKE_LISTS)
    ninja = time_ninja(project)
    for generator in ("Ninja", "Unix Makefiles"):

        def configure(generator=generator):
            project.make_cold()
            project.run("cmake", "-Bbuild", "-G", generator, f"-DPTXBUILD_EXECUTABLE={PTXBUILD}")

        cold = project.time("cmake", "--build", "build", f"-j{CORES}", before=configure)
        work = f"300 files through the CMake module, cold, {generator}"
        yield Row(work, cold, "`ninja` with `llc-22`", ninja)


BENCHMARKS = (cmake_module,)
