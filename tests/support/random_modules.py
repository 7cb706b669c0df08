"""A module that can be edited at random, in every way that reaches across functions."""

import itertools
from dataclasses import dataclass, field

# Statements that stand alone. {v} is a fresh name and {n} a small number.
PLAIN = {
    "arithmetic": "%{v} = mul i32 %x, {n}\n  store volatile i32 %{v}, ptr %p",
    "alias info": "%{v} = load i32, ptr %p, !tbaa !TBAA\n  store i32 %{v}, ptr %q, !tbaa !TBAA",
    "range": "%{v} = load i32, ptr %p, !range !RANGE\n  %{v}b = udiv i32 %{v}, 9\n"
    "  store volatile i32 %{v}b, ptr %q",
    "structure": "%{v} = getelementptr %Record, ptr %p, i32 %x, i32 1\n"
    "  store volatile i32 {n}, ptr %{v}",
    "stack": "%{v} = alloca [9 x i32]\n  %{v}p = getelementptr i32, ptr %{v}, i32 %x\n"
    "  store volatile i32 {n}, ptr %{v}p",
    "branch": "%{v} = icmp eq i32 %x, {n}\n  br i1 %{v}, label %{v}t, label %{v}e\n"
    "{v}t:\n  store volatile i32 1, ptr %p\n  br label %{v}e\n{v}e:",
    "indirect call": "call void %q(i32 {n})",
    "external call": "call void @outside{parity}(i32 %x)",
    "dead call": "%{v} = call i32 @pure(i32 %x)",
    "unreachable call": "br i1 false, label %{v}t, label %{v}e\n"
    "{v}t:\n  call void %q(i32 1)\n  br label %{v}e\n{v}e:",
    "assembly": 'call void asm sideeffect "{{\\0A\\0A}}\\0A", ""()',
    "newer PTX": '%{v} = call i32 asm "ld.global.L2::128B.b32 $0, [$1];", "=r,l"(ptr %p)\n'
    "  store volatile i32 %{v}, ptr %q",
    "bfloat": "%{v} = load bfloat, ptr %p\n  %{v}f = fpext bfloat %{v} to float\n"
    "  store volatile float %{v}f, ptr %q",
    "aliased type": "%{v} = sitofp i32 %x to %real\n  %{v}q = fmul %real %{v}, 1.{n:02}0000e+00\n"
    "  store volatile %real %{v}q, ptr %p",
    "atomic": "%{v} = atomicrmw add ptr %p, i32 {n} acq_rel",
    "default atomic": "%{v} = atomicrmw xor ptr %p, i32 {n} seq_cst",
    "labels in assembly": 'call void asm sideeffect "// $$L__BB{parity}_1 __local_depot{parity}'
    ' $$L__tmp{parity} // callseq {parity}\\0A\\09.loc\\09{parity} 1 1 ), prototype_{parity};", ""()',
    "division": "%{v} = sitofp i32 %x to float\n  %{v}q = fdiv float 3.0, %{v}\n"
    "  store volatile float %{v}q, ptr %p",
}
LIBDEVICE = "%{v} = sitofp i32 %x to float\n  %{v}r = call float @__nv_{name}(float %{v})\n  store volatile float %{v}r, ptr %p"
VARIABLES = {
    "shared": (3, "internal addrspace(3) global [{n} x i32] undef"),
    "global": (1, "addrspace(1) global i32 {n}"),
    "generic": (0, "internal global i32 {n}"),
    "private": (4, "private addrspace(4) constant [2 x i32] [i32 {n}, i32 7]"),
}
# What LLVM generates, what a library has, and what becomes the same name in PTX.
HOSTILE_NAMES = [
    *("prototype_0", "prototype_1", "callseq", "func_retval", "__local_depot1", "__unnamed_1"),
    *(".str", ".str.1", "_$_str", "table_1", "helper", "helper_1", "counts", "tile", "hook"),
    *('"two words"', '"caf\\C3\\A9"', "define", "x__local_depot0"),
]
# A symbol of the module may export one of these only if it means the same.
LIBRARY_EXPORTS = ("helper", "counts", "hook")
LIBRARY = """
$helper = comdat any
@__unnamed_1 = internal addrspace(1) global i32 {n}
@.str = private addrspace(4) constant [2 x i32] [i32 {n}, i32 1]
@0 = private addrspace(1) global i32 {n}
@tile = internal addrspace(3) global [{n} x i32] undef
@counts = {variables} addrspace(1) global i32 {n}
@pointer = addrspace(1) constant ptr addrspace(4) @.str
define {functions} i32 @helper(i32 %x) comdat {{
  %u = load volatile i32, ptr addrspace(1) @__unnamed_1
  %v = load volatile i32, ptr addrspace(1) @0
  store volatile i32 {n}, ptr addrspace(3) @tile
  ret i32 %v
}}
define internal void @1() {{
  %v = atomicrmw add ptr addrspace(1) @counts, i32 {n} release
  ret void
}}
define void @library0(i32 %x) comdat($helper) {{
  %v = call i32 @helper(i32 %x)
  call void @1()
  ret void
}}
define void @library1(i32 %x) {{
  %p = getelementptr i32, ptr addrspace(4) @.str, i32 %x
  %v = load i32, ptr addrspace(4) %p
  call void @hook(i32 %v)
  ret void
}}
{hook}
"""
HOOKS = ["declare void @hook(i32)", "define void @hook(i32 %x) {\n  ret void\n}"]
HOOKS += [
    "@hook = weak alias void (i32), ptr @own\ndefine internal void @own(i32) {\n  ret void\n}"
]
LIBRARY_USES = {
    "library call": "call void @library{parity}(i32 %x)",
    "library variable": "%{v}p = load ptr addrspace(4), ptr addrspace(1) @pointer\n"
    "  %{v} = load i32, ptr addrspace(4) %{v}p\n  store volatile i32 %{v}, ptr %p",
}
PARAMETERS = ["i32", "{ float, float }", "[3 x i16]", "<2 x float>"]
ATTRIBUTES = ["nounwind", "noinline", '"denormal-fp-math-f32"="preserve-sign"', "convergent"]
ATTRIBUTES += ["noinline optnone"]
ATTRIBUTE_WEIGHTS = [8, 8, 8, 8, 1]  # Most modules with `optnone` must be compiled whole.


@dataclass
class Function:
    name: str
    linkage: str
    is_kernel: bool
    extra: str
    attribute: str
    max_threads: int = 0
    file: int = 0
    statements: list = field(default_factory=list)


class RandomModule:
    def __init__(self, rng, debug=None, libdevice=False, unnamed=False, hostile=False):
        """A hostile one has a library, an alias, and names that invite confusion."""
        self.rng, self.debug, self.libdevice, self.unnamed = rng, debug, libdevice, unnamed
        self.fresh = itertools.count()
        self.functions, self.variables = [], {}
        self.record, self.range_end, self.first_number, self.flushes = "i32", 100, 0, 0
        self.table = self.aliased = None
        self.real, self.ident = "double", "other"
        self.spare_names = rng.sample(HOSTILE_NAMES, 5) if hostile else []
        self.library = ""
        if hostile:
            self.change_library()
        for _ in range(3):
            self.add_variable()
        for _ in range(4):
            self.add_function()
        for _ in range(8):
            self.add_statement()

    def edit(self):
        edits = [self.add_statement] * 6 + [self.remove_statement] * 2
        edits += [self.add_function, self.remove_function, self.reorder, self.change_signature]
        edits += [self.add_variable, self.change_variable, self.change_attributes]
        edits += [self.change_metadata, self.change_type, self.renumber, self.change_table]
        edits += [self.change_library, self.change_alias] * bool(self.library)
        self.rng.choice(edits)()

    def name(self, plain, is_local, is_variable=False):
        spare = self.spare_names[-1] if self.spare_names else ""
        agrees = spare not in LIBRARY_EXPORTS or (is_variable and spare == "counts")
        fits = spare and (is_local or (spare.isidentifier() and agrees))
        return self.spare_names.pop() if fits and self.rng.random() < 0.6 else plain

    def change_library(self):
        functions, variables = (self.rng.choice(["", "internal"]) for _ in range(2))
        self.library = LIBRARY.format(
            n=self.rng.randint(1, 3),
            functions=functions,
            variables=variables,
            hook=self.rng.choice(HOOKS),
        )

    def change_alias(self):
        plain = [f for f in self.functions if not f.is_kernel and f.linkage != "linkonce_odr"]
        self.aliased = self.rng.choice([None, *plain])

    def add_function(self):
        rng = self.rng
        is_kernel = rng.random() < 0.5
        linkage = "" if is_kernel else rng.choice(["internal", "internal", "", "linkonce_odr"])
        is_local = linkage == "internal"
        name = self.name(f"f{'.' * is_local}{next(self.fresh)}", is_local)
        function = Function(name, linkage, is_kernel, rng.choice(PARAMETERS), self.any_attribute())
        function.file = rng.randrange(3)
        self.functions.insert(rng.randint(0, len(self.functions)), function)

    def remove_function(self):
        if len(self.functions) > 3:
            self.functions.remove(self.rng.choice(self.functions))

    def reorder(self):
        self.rng.shuffle(self.functions)
        self.variables = dict(self.rng.sample(list(self.variables.items()), len(self.variables)))

    def change_signature(self):
        self.rng.choice(self.functions).extra = self.rng.choice(PARAMETERS)

    def change_attributes(self):
        self.rng.choice(self.functions).attribute = self.any_attribute()

    def any_attribute(self):
        return self.rng.choices(ATTRIBUTES, ATTRIBUTE_WEIGHTS)[0]

    def change_metadata(self):
        self.rng.choice(self.functions).max_threads = self.rng.choice([0, 64, 256])
        self.range_end = self.rng.choice([5, 100, 1 << 20])
        self.flushes = self.rng.randrange(2)
        self.ident = self.rng.choice(["other", "clang version 22"])

    def change_type(self):
        self.record = self.rng.choice(["i8", "i32", "double"])
        self.real = self.rng.choice(["float", "double"])

    def renumber(self):
        self.first_number = self.rng.randrange(50)

    def change_table(self):
        self.table = self.rng.choice([None, self.rng.choice(self.functions)])

    def add_variable(self):
        kind = self.rng.choice([*VARIABLES, "shared"])
        self.variables[self.name(f"g{next(self.fresh)}", kind != "global", True)] = (
            kind,
            self.rng.randint(1, 9),
        )

    def change_variable(self):
        name = self.rng.choice(list(self.variables))
        self.variables[name] = (self.variables[name][0], self.rng.randint(1, 9))

    def add_statement(self):
        rng = self.rng
        choices = [(kind, None) for kind in rng.sample(list(PLAIN), 4)]
        choices += [
            (kind, rng.choice(list(self.variables))) for kind in ("use", "use", "use", "dead use")
        ]
        choices += [
            (kind, rng.choice(self.functions)) for kind in ("call", "call", "call", "address")
        ]
        choices += [("libdevice", rng.choice(["sqrtf", "sinf", "expf"]))] * 3 * self.libdevice
        choices += [(kind, None) for kind in [*LIBRARY_USES] * 2 * bool(self.library)]
        choices += [("alias call", None)] * bool(self.library)
        statement = (*rng.choice(choices), f"v{next(self.fresh)}", rng.randint(2, 99))
        rng.choice(self.functions).statements.append(statement)

    def remove_statement(self):
        if statements := self.rng.choice(self.functions).statements:
            statements.remove(self.rng.choice(statements))

    def text(self):
        self.nodes = []
        root = self.node('!{!"types"}')
        scalar = self.node(f'!{{!"int", {root}, i64 0}}')
        self.tbaa = self.node(f"!{{{scalar}, {scalar}, i64 0}}")
        self.range = self.node(f"!{{i32 0, i32 {self.range_end}}}")
        flags = [self.node(f'!{{i32 4, !"nvvm-reflect-ftz", i32 {self.flushes}}}')]
        ident = self.node(f'!{{!"{self.ident}"}}')
        lists = [f"!llvm.ident = !{{{ident}}}"]
        if self.debug:
            self.files = [
                self.node(f'!DIFile(filename: "f{n}.cu", directory: "/src")') for n in range(3)
            ]
            self.unit = self.node(
                f"distinct !DICompileUnit(language: DW_LANG_C, file: {self.files[0]},"
                f" emissionKind: {self.debug})"
            )
            self.subroutine = self.node("!DISubroutineType(types: !{})")
            flags.append(self.node('!{i32 2, !"Debug Info Version", i32 3}'))
            lists.append(f"!llvm.dbg.cu = !{{{self.unit}}}")
        functions = [self.function_text(function) for function in self.functions]
        bounded = [each for each in self.functions if each.is_kernel and each.max_threads]
        bounds = [
            self.node(f'!{{ptr @{f.name}, !"maxntidx", i32 {f.max_threads}}}') for f in bounded
        ]
        has_table = self.table in self.functions
        has_alias = self.aliased in self.functions
        return "\n".join(
            [
                'target triple = "nvptx64-nvidia-cuda"',
                f"%Record = type {{ {self.record}, i32 }}",
                f"%real = type {self.real}",
                *(
                    f"{self.symbol(name)} = {VARIABLES[kind][1].format(n=n)}"
                    for name, (kind, n) in self.variables.items()
                ),
                f"@table = addrspace(1) global ptr @{self.table.name}" if has_table else "",
                "@pointer = external addrspace(1) constant ptr addrspace(4)" * bool(self.library),
                f"@alias = alias void (), ptr @{self.aliased.name}" if has_alias else "",
                "$helper = comdat any" * bool(self.library),
                "declare void @outside0(i32)",
                *(f"declare void @library{n}(i32)" for n in range(2) if self.library),
                *functions,
                "declare void @outside1(i32)",
                "declare i32 @pure(i32) nounwind willreturn memory(none)",
                *(f"declare float @__nv_{name}(float)" for name in ("sqrtf", "sinf", "expf")),
                *(f"attributes {self.group(each)} = {{ {each} }}" for each in ATTRIBUTES),
                f"!llvm.module.flags = !{{{', '.join(flags)}}}",
                f"!nvvm.annotations = !{{{', '.join(bounds)}}}",
                *lists,
                *self.nodes,
            ]
        )

    def node(self, text):
        name = f"!{self.first_number + len(self.nodes)}"
        self.nodes.append(f"{name} = {text}")
        return name

    def group(self, attribute):
        return f"#{self.first_number + ATTRIBUTES.index(attribute)}"

    def symbol(self, name):
        local = [each for each, (kind, _) in self.variables.items() if kind != "global"]
        return f"@{local.index(name)}" if self.unnamed and name in local else f"@{name}"

    def function_text(self, function):
        lines = [
            line
            for statement in function.statements
            for line in self.statement_text(*statement).split("\n")
        ]
        lines.append("  ret void")
        attachment = ""
        if self.debug:
            file = self.files[function.file]
            scope = self.node(
                f'distinct !DISubprogram(name: "f", file: {file}, line: 1, type: {self.subroutine},'
                f" spFlags: DISPFlagDefinition, unit: {self.unit})"
            )
            attachment = f"!dbg {scope}"
            for index, line in enumerate(lines):
                if line.strip() and not line.endswith(":"):
                    lines[index] += (
                        f", !dbg {self.node(f'!DILocation(line: {index + 2}, scope: {scope})')}"
                    )
        convention = "ptx_kernel" if function.is_kernel else ""
        return "\n".join(
            [
                f"define {function.linkage} {convention} void @{function.name}"
                f"(ptr %p, ptr %q, i32 %x, {function.extra} %extra)"
                f" {self.group(function.attribute)} {attachment} {{",
                *lines,
                "}",
            ]
        )

    def statement_text(self, kind, subject, v, n):
        if kind in PLAIN or kind in LIBRARY_USES:
            text = (PLAIN | LIBRARY_USES)[kind].format(v=v, n=n, parity=n % 2)
            return text.replace("!TBAA", self.tbaa).replace("!RANGE", self.range)
        if kind == "libdevice":
            return LIBDEVICE.format(v=v, name=subject)
        if kind in ("use", "dead use"):
            pointer = f"ptr addrspace({VARIABLES[self.variables[subject][0]][0]})"
            use = f"\n  store volatile i32 %{v}, ptr %p" if kind == "use" else ""
            return (
                f"%{v}p = getelementptr i32, {pointer} {self.symbol(subject)}, i32 %x\n"
                f"  %{v} = load i32, {pointer} %{v}p{use}"
            )
        subject = self.aliased if kind == "alias call" else subject
        if subject not in self.functions or subject.is_kernel:
            return ""
        if kind == "address":
            return f"store volatile ptr @{subject.name}, ptr %p"
        callee = "alias" if kind == "alias call" else subject.name
        return f"call void @{callee}(ptr %p, ptr %q, i32 {n}, {subject.extra} zeroinitializer)"
