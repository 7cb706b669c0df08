"""Modules for AMD's GPUs that change at random, in the ways that reach across functions."""

from dataclasses import dataclass, field

TRIPLE = 'target triple = "amdgcn-amd-amdhsa"\n'
VARIABLES = """\
$together = comdat any
@small = internal addrspace(3) global [8 x i32] poison, align 4
@large = internal addrspace(3) global [300 x i32] poison, align 4
@public = addrspace(3) global [3 x i32] poison
@dynamic = external addrspace(3) global [0 x i32], align 16
@table = private addrspace(4) constant [4 x i32] [i32 3, i32 1, i32 4, i32 1]
@count = protected addrspace(1) global i32 0
declare float @__ocml_exp_f32(float)
declare float @__ocml_sin_f32(float)
"""
LDS = ("@small", "@large", "@public", "@dynamic")
STATEMENTS = {
    "arithmetic": "{y} = mul i32 {x}, {n}",
    "lds": "{y}.p = getelementptr i32, ptr addrspace(3) {lds}, i32 {x}\n"
    "{y} = atomicrmw add ptr addrspace(3) {y}.p, i32 {n} monotonic",
    "table": "{y}.p = getelementptr i32, ptr addrspace(4) @table, i32 {x}\n"
    "{y} = load i32, ptr addrspace(4) {y}.p",
    "global": "{y} = atomicrmw add ptr addrspace(1) @count, i32 {x} monotonic",
    "stack": "{y}.s = alloca [{n} x i32], addrspace(5)\n"
    "store volatile i32 {x}, ptr addrspace(5) {y}.s\n"
    "{y} = load volatile i32, ptr addrspace(5) {y}.s",
    "registers": '{y} = call i32 asm sideeffect "; .L {{}}", "=v,0,~{{v{n}}},~{{s{n}}}"(i32 {x})',
    "loop": "br label {y}.a\n{l}.a:\nbr label {y}.b\n{l}.b:\n"
    "{y}.i = phi i32 [{x}, {y}.a], [{y}, {y}.b]\n{y}.v = load volatile i32, ptr addrspace(1) @count\n"
    "{y} = add i32 {y}.i, {y}.v\n{y}.c = icmp ult i32 {y}, {n}\n"
    "br i1 {y}.c, label {y}.b, label {y}.e\n{l}.e:",
    "call": "{y} = {tail}call i32 {callee}(i32 {x})",
    "either": "{y}.c = icmp ult i32 {x}, {n}\nbr i1 {y}.c, label {y}.a, label {y}.b\n"
    "{l}.a:\n{y}.1 = {tail}call i32 {callee}(i32 {x})\nbr label {y}.e\n"
    "{l}.b:\n{y}.2 = call i32 {other}(i32 {x})\nbr label {y}.e\n"
    "{l}.e:\n{y} = phi i32 [{y}.1, {y}.a], [{y}.2, {y}.b]",
    "library": "{y}.f = bitcast i32 {x} to float\n{y}.g = call float @__ocml_{math}_f32(float {y}.f)\n"
    "{y} = bitcast float {y}.g to i32",
    "dead call": "br label {y}.e\n{l}.d:\n{y}.r = tail call i32 {callee}(i32 {x})\n"
    "br label {y}.e\n{l}.e:\n{y} = add i32 {x}, 1",
}


@dataclass
class Function:
    number: int
    is_kernel: bool
    is_internal: bool
    statements: list = field(default_factory=list)

    @property
    def name(self):
        return f"@{'k' if self.is_kernel else 'f'}{self.number}"


class RandomAmdModule:
    """Kernels and the functions that they call. A function calls only older ones."""

    def __init__(self, rng, library=False, dead_calls=False):
        self._rng = rng
        self._kinds = [*STATEMENTS.keys() - {"library", "dead call"}, "call", "lds"]
        self._kinds = sorted(self._kinds + ["library"] * library + ["dead call"] * dead_calls)
        self._count = 0
        self.functions = []
        for is_kernel in [False] * 4 + [True] * 7:
            self._add_function(is_kernel)

    def edit(self):
        rng = self._rng
        function = rng.choice(self.functions)
        match rng.randrange(8):
            case 0:
                self._add_function(rng.random() < 0.7)
            case 1:
                rng.shuffle(self.functions)
            case 2 if function.is_kernel:
                self.functions.remove(function)
            case 3 | 4 if function.statements:
                del function.statements[rng.randrange(len(function.statements))]
            case _:
                self._add_statement(function)

    def text(self):
        bodies = {each.name: self._body(each) for each in self.functions}
        called = "".join(bodies.values())
        definitions = (
            self._header(each, f"{each.name}(" in called) + bodies[each.name]
            for each in self.functions
        )
        return TRIPLE + VARIABLES + "".join(definitions)

    def _add_function(self, is_kernel):
        self._count += 1
        function = Function(self._count, is_kernel, self._rng.random() < 0.7)
        for _ in range(self._rng.randrange(1, 4)):
            self._add_statement(function)
        self.functions.insert(self._rng.randrange(len(self.functions) + 1), function)

    def _add_statement(self, function):
        rng = self._rng
        older = [f.name for f in self.functions if not f.is_kernel and f.number < function.number]
        kind = rng.choice(self._kinds)
        values = {
            "n": rng.randrange(2, 60),
            "lds": rng.choice(LDS),
            "tail": rng.choice(["", "tail "]),
            "math": rng.choice(["exp", "sin"]),
            "callee": rng.choice(older or [None]),
            "other": rng.choice(older or [None]),
        }
        statement = STATEMENTS[kind if older or "callee" not in STATEMENTS[kind] else "arithmetic"]
        function.statements.append((statement, values))

    def _header(self, function, is_called):
        if function.is_kernel:
            group = " comdat($together)" * (function.number % 3 == 0)
            return f"define amdgpu_kernel void {function.name}(ptr addrspace(1) %p){group}"
        linkage = "internal " * (function.is_internal and is_called)
        return f"define {linkage}i32 {function.name}(i32 %v0) noinline norecurse nounwind"

    def _body(self, function):
        lines = ["%v0 = call i32 @llvm.amdgcn.workitem.id.x()"] * function.is_kernel
        for n, (statement, values) in enumerate(function.statements, 1):
            lines.append(statement.format(x=f"%v{n - 1}", y=f"%v{n}", l=f"v{n}", **values))
        last = f"i32 %v{len(function.statements)}"
        stored = f"store {last}, ptr addrspace(1) %p\nret void"
        return "\n".join([" {", *lines, stored if function.is_kernel else f"ret {last}", "}\n"])
