"""Definition, references, highlights, rename and symbols, within a file and across linked ones."""

import pytest
from pygls.exceptions import JsonRpcException

from support.kernels import SCALE
from support.projects import Project, kernel

CALLER = """
    declare float @helper(float)
    define ptx_kernel void @{name}(ptr %out) {{
      %r = call float @hel‸per(float 1.0)
      store float %r, ptr %out
      ret void
    }}
"""
HELPER = "define float @helper(float %x) {\n  ret float %x\n}\n"


@pytest.fixture
def project(editor):
    """Two kernels link one helper. A third, with a library of its own, only shares its name."""
    settings = 'link = ["lib/helper.ll"]\n[[override]]\nfiles = ["apart.ll"]\nlink = ["lib/own.ll"]'
    editor.write("ptxbuild.toml", settings)
    for name in ("lib/helper.ll", "lib/own.ll"):
        editor.write(name, HELPER)
    for name in ("second", "apart"):
        editor.write(f"{name}.ll", CALLER.format(name=name).replace("‸", ""))
    return editor.open(CALLER.format(name="first"), "first.ll")


def short(editor, uri):
    return uri.removeprefix(editor.root.as_uri() + "/")


def places(editor, locations):
    return sorted(
        (short(editor, each["uri"]), each["range"]["start"]["line"]) for each in locations
    )


@pytest.mark.parametrize(
    ("use", "name", "definition"),
    [
        ("store float %sca‸led", "%scaled", "%scaled ="),
        ("%tid, %‸n", "%n", "i32 %n)"),
        ("label %bo‸dy", "body", "body:"),
        ("addrspace(3) @ti‸le", "@tile", "@tile ="),
        ("#‸0 {", "#0", "attributes #0"),
        ("!note !‸0", "!0", "!0 ="),
    ],
)
def test_definition(editor, use, name, definition):
    buffer = editor.open(SCALE)
    expected = {"uri": buffer.uri, "range": buffer.range_of(name, definition)}
    assert buffer.at("definition", use) == expected


def test_references_and_highlights(editor):
    buffer = editor.open(SCALE)
    ranges = [buffer.range_of("%tid", within) for within in ("%tid =", "%tid, %n", "0, i32 %tid")]
    locations = [{"uri": buffer.uri, "range": each} for each in ranges]
    for with_declaration in (True, False):
        found = buffer.at("references", "%t‸id", context={"includeDeclaration": with_declaration})
        assert found == locations[not with_declaration :]
    assert buffer.at("documentHighlight", "%t‸id") == [
        {"range": each, "kind": kind} for each, kind in zip(ranges, (3, 2, 2), strict=True)
    ]


def test_renaming_changes_no_code(editor):
    buffer = editor.open(SCALE)
    before = buffer.preview()
    assert buffer.at("prepareRename", "label %do‸ne") == buffer.range_of("%done")
    for place, name in (("do‸ne:", "exit"), ("%t‸id", "%my thread"), ("#‸0", "7"), ("!‸0", "!3")):
        buffer.apply(buffer.at("rename", place, newName=name)["changes"][buffer.uri])
    expected = SCALE.replace("done", "exit").replace("%tid", '%"my thread"')
    assert buffer.text == expected.replace("#0", "#7").replace("!0", "!3")
    assert buffer.preview() == before


def test_a_refused_rename_says_why(editor):
    buffer = editor.open(SCALE)
    assert buffer.at("prepareRename", "@ll‸vm") is None
    with pytest.raises(JsonRpcException) as refusal:
        buffer.at("rename", "%t‸id", newName="value")
    assert (refusal.value.code, refusal.value.message) == (-32803, "`%value` is taken.")


def test_a_declaration_leads_into_the_library(editor, project):
    assert places(editor, [project.at("definition")]) == [("lib/helper.ll", 0)]
    editor.open("; Not saved yet.\n" + HELPER, "lib/helper.ll")
    assert places(editor, [project.at("definition")]) == [("lib/helper.ll", 1)]


def test_references_reach_every_file_that_links_the_same_definition(editor, project):
    library = editor.open(HELPER.replace("@h", "@‸h"), "lib/helper.ll")
    expected = [
        ("first.ll", 0),
        ("first.ll", 2),
        ("lib/helper.ll", 0),
        ("second.ll", 0),
        ("second.ll", 2),
    ]
    for buffer in (project, library):
        assert (
            places(editor, buffer.at("references", context={"includeDeclaration": True}))
            == expected
        )


def test_renaming_across_linked_files(editor, project):
    changes = project.at("rename", newName="@aide")["changes"]
    assert {
        short(editor, uri): [each["newText"] for each in edits] for uri, edits in changes.items()
    } == {
        "first.ll": ["@aide", "@aide"],
        "second.ll": ["@aide", "@aide"],
        "lib/helper.ll": ["@aide"],
    }


def test_workspace_symbols_are_the_definitions(editor, project):
    editor.write("build/ptx/sm_75/second.ptx", ".entry second() { ret; }")
    editor.write("by_hand.ptx", ".entry sector() { ret; }")

    def search(query):
        found = editor.request("workspace/symbol", query=query)
        return sorted((each["name"], short(editor, each["location"]["uri"])) for each in found)

    assert search("hlp") == [("@helper", "lib/helper.ll"), ("@helper", "lib/own.ll")]
    assert search("sec") == [("@second", "second.ll"), ("sector", "by_hand.ptx")]
    project.replace("@first", "@secure")
    editor.write("by_hand.ptx", "")
    assert search("sec") == [("@second", "second.ll"), ("@secure", "first.ll")]


def test_workspace_symbols_leave_out_what_git_ignores(editor):
    Project(editor.root).git("init")
    editor.write(".gitignore", "scratch/\n")
    editor.write("kernels/kept.ll", kernel(name="kept"))
    editor.write("scratch/dropped.ll", kernel(name="dropped"))
    assert [each["name"] for each in editor.request("workspace/symbol", query="")] == ["@kept"]


def test_workspace_symbols_cover_nested_projects_and_outlast_broken_ones(editor):
    Project(editor.root).git("init")
    editor.write(".gitignore", "generated/\n")
    editor.write("inner/ptxbuild.toml", 'sources = ["generated"]\nlink = ["library.ll"]')
    editor.write("broken/ptxbuild.toml", "arch =")
    for path in ("inner/generated/made.ll", "inner/library.ll", "broken/vendored.ll"):
        editor.write(path, kernel(name=path.rpartition("/")[2][:-3]))
    found = editor.request("workspace/symbol", query="")
    assert sorted(each["name"] for each in found) == ["@library", "@made", "@vendored"]


def test_document_symbols(editor):
    buffer = editor.open(SCALE)
    found = buffer.ask("documentSymbol")
    assert [(each["name"], each["kind"], each.get("detail")) for each in found] == [
        ("%pair", 23, None),
        ("@tile", 13, "[64 x float] addrspace(3)"),
        ("@llvm.nvvm.read.ptx.sreg.tid.x", 12, "i32 ()"),
        ("@twice", 12, "float (float)"),
        ("@scale", 12, "kernel void (ptr addrspace(1), i32)"),
        ("#0", 7, None),
    ]
    assert [each["name"] for each in found[4]["children"]] == ["%entry", "%body", "%done"]
    assert found[4]["children"][2] == {
        "name": "%done",
        "kind": 20,
        "range": buffer.range_of("done:\n  ret void"),
        "selectionRange": buffer.range_of("done", "done:"),
    }


def test_folding(editor):
    buffer = editor.open("""
        ; Two lines
        ; of comment.
        define void @f() {
        entry:
          br label %exit
        exit:
          ret void
        }
        !0 = !{}
        !1 = !{}
    """)
    assert buffer.ask("foldingRange") == [
        {"startLine": 0, "endLine": 1, "kind": "comment"},
        *({"startLine": a, "endLine": b} for a, b in ((2, 6), (3, 4), (5, 6), (8, 9))),
    ]
