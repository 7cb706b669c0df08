import json
import shutil

from ptxbuild.core.tools.ptxas import find_ptxas
from support.cubins import parameter_places
from support.projects import is_running, kernel, wait_until

BOUNDED = """
define ptx_kernel void @k(i8 %a, ptr addrspace(1) %b, ptr byval({i32, i16}) align 4 %c, double %d)
    "nvvm.maxntid"="16,8" "nvvm.minctasm"="2" {
  ret void
}
define void @helper() {
  ret void
}
"""
AMD = """
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) !reqd_work_group_size !0 {
  ret void
}
!0 = !{i32 8, i32 8, i32 1}
"""


def kernels(project):
    listed = project.manifest()["artifacts"]
    return {each["path"]: [kernel["name"] for kernel in each["kernels"]] for each in listed}


def test_it_tells_how_to_launch_each_kernel(project):
    project.write("a/nvidia.ll", BOUNDED)
    project.write("amd.ll", AMD)
    project.build("--arch=sm_75,gfx90a")
    (artifact,) = project.manifest()["artifacts"]
    assert (artifact["path"], artifact["source"]) == ("a/nvidia.ptx", "a/nvidia.ll")
    (found,) = artifact["kernels"]
    assert found["launch_bounds"] == {"max_threads": [16, 8, 1], "min_blocks": 2}
    assert [tuple(each.values()) for each in found["parameters"]] == [
        ("k_param_0", "u8", 1, 0, None),
        ("k_param_1", "u64", 8, 8, "global"),
        ("k_param_2", "b8[8]", 8, 16, None),
        ("k_param_3", "f64", 8, 24, None),
    ]
    (found,) = project.manifest("gfx90a")["artifacts"][0]["kernels"]
    assert found["launch_bounds"]["required_threads"] == [8, 8, 1]
    assert [tuple(each.values()) for each in found["parameters"]] == [
        ("p", "global_buffer", 8, 0, "global"),
        ("n", "by_value", 4, 8, None),
    ]


def test_offsets_are_those_in_the_cubin_on_every_architecture(project, ptxas):
    shapes = [(16, 16), (32, 32), (64, 128), (1024, 8), (128, 4220), (128, 4221), (256, 8192)]
    kernels = (
        f"define ptx_kernel void @k{align}_{size}(i8 %a, ptr byval([{size} x i8]) align {align} %b,"
        " i32 %c) {\n  ret void\n}\n"
        for align, size in shapes
    )
    project.write("k.ll", "".join(kernels))
    archs = sorted(find_ptxas().archs)
    project.build("--cubin", "--ptx-version=9.0", f"--arch={','.join(archs)}")
    for arch in archs:
        listed = project.manifest(arch)["artifacts"][0]["kernels"]
        ours = {k["name"]: [(p["offset"], p["size"]) for p in k["parameters"]] for k in listed}
        assert ours == parameter_places(project.artifact("k", arch).with_suffix(".cubin")), arch


def test_amd_names_are_as_the_source_has_them(project):
    names = ["it's", "'q'", 'é"\\', "a\tb\nc\x02", "true", "\x85\u2028", " !str x"]
    quoted = ['"' + "".join(f"\\{byte:02X}" for byte in name.encode()) + '"' for name in names]
    kernels = (
        f"define amdgpu_kernel void @{each}(i32 %{each}) {{ ret void }}\n" for each in quoted
    )
    project.write("k.ll", "; ptxbuild: arch=gfx90a\n" + "".join(kernels))
    project.build()
    listed = project.manifest("gfx90a")["artifacts"][0]["kernels"]
    assert [(k["name"], k["parameters"][0]["name"]) for k in listed] == [(n, n) for n in names]
    project.write("ptxbuild.toml", "rules.assembler-error = 'off'")  # It cannot read some of them.
    rows = json.loads(project.run("stats", "--output-format=json").stdout)
    assert [each["kernel"] for each in rows] == names


def test_it_follows_the_artifacts_whatever_the_history(project):
    path = project.root / "build/ptx/sm_75/manifest.json"
    project.write("a.ll", kernel(name="first"))
    project.write('b "é".ll', kernel(name="second"))
    project.build()
    project.write("a.ll", kernel(name="renamed"))
    project.write("c.ll", kernel(name="third"))
    project.build("a.ll", "c.ll")
    assert kernels(project) == {"a.ptx": ["renamed"], 'b "é".ptx': ["second"], "c.ptx": ["third"]}

    incremental, written = path.read_bytes(), path.stat().st_mtime_ns
    project.build()
    assert path.stat().st_mtime_ns == written
    for damage in (
        path.unlink,
        lambda: path.write_text("{"),
        lambda: shutil.rmtree(path.parents[1]),
    ):
        damage()
        project.build()
        assert path.read_bytes() == incremental

    shutil.rmtree(path.parent)
    project.build("a.ll")
    assert kernels(project) == {"a.ptx": ["renamed"]}
    project.build()
    assert path.read_bytes() == incremental

    project.write("a.ll", "nonsense")
    (project.root / 'b "é".ll').unlink()
    project.build(status=1)
    assert kernels(project) == {"a.ptx": ["renamed"], "c.ptx": ["third"]}
    assert project.run("clean").stdout == "Removed 2 artifacts\n"
    assert not path.exists()


def test_someone_elses_manifest_is_left_alone(project):
    project.write("k.ll", kernel())
    theirs = project.write("build/ptx/sm_75/manifest.json", "theirs")
    assert "did not write this file" in project.build(status=1).stderr
    project.run("clean")
    assert theirs.read_text() == "theirs"


def test_exec_runs_after_each_successful_rebuild(project):
    project.write("k.ll", kernel(name="first"))
    command = 'grep -o \'name": "[a-z]*"\' build/ptx/sm_75/manifest.json; exit 3'
    with project.watching("--exec", command) as watcher:
        watcher.expect('"first"')
        watcher.expect("ended with status 3")
        project.write("k.ll", "nonsense")
        watcher.expect("failed k.ll")
        project.write("k.ll", kernel(name="second"))
        watcher.expect('"second"')
    assert sum(line.startswith("Running") for line in watcher.seen) == 2


def test_a_command_that_never_ends_is_restarted(project):
    project.write("k.ll", kernel(1))
    with project.watching("--exec", "sleep 600 & echo child $!; wait") as watcher:
        watcher.expect("Running")
        first = int(watcher.expect("child").split()[1])
        project.write("k.ll", kernel(2))
        watcher.expect("Running")
        second = int(watcher.expect("child").split()[1])
        wait_until(lambda: not is_running(first))
    wait_until(lambda: not is_running(second))
