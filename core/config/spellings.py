"""What the options of nvcc and clang mean to us, by each way to spell them."""


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {name: meaning for meaning, names in table.items() for name in names.split()}


# Options with a value, by a key of the settings or by a case that `command_reader.py` knows.
PREPROCESSOR = {
    "include": "-I --include-path --include-directory",
    "quote-include": "-iquote",
    "system-include": "-isystem --system-include -idirafter",
    "pre-include": "-include --pre-include --include -imacros",
    "define": "-D --define-macro",
    "undefine": "-U --undefine-macro",
}
_SHARED = {
    **PREPROCESSOR,
    "std": "-std --std",
    "template-depth": "-ftemplate-depth --ftemplate-depth",
    "nothing": "-o --output-file -x --x -MF -MT -MQ -MJ --dependency-output",
}
HOST_VALUES = _by_spelling(PREPROCESSOR)
NVCC_VALUES = _by_spelling(
    {
        **_SHARED,
        "arch": "-arch --gpu-architecture",
        "gencode": "-gencode --generate-code",
        "host": "-Xcompiler --compiler-options",
        "ptxas": "-Xptxas --ptxas-options",
        "front-end": "-Xcudafe",
        "suppress-warnings": "-diag-suppress --diag-suppress",
        "max-registers": "-maxrregcount --maxrregcount",
        "jump-table-density": "-jtd --jump-table-density",
        "relocatable": "-rdc --relocatable-device-code",
        "optimize-debug": "-dopt --dopt",
        "per-thread-stream": "-default-stream --default-stream",
        "static-template-stubs": "-static-global-template-stub --static-global-template-stub",
        **{key: f"-{key} --{key}" for key in ("ftz", "prec-div", "prec-sqrt", "fmad")},
        "unknown": "-ccbin --compiler-bindir -code --gpu-code -Xlinker --linker-options -Xnvlink"
        " --nvlink-options -Xarchive -Xfatbin -Xcicc -Werror --Werror -t --threads -cudart"
        " --cudart --keep-dir -run-args --run-args -diag-error --diag-error -Ofc --Ofast-compile",
    }
)
CLANG_VALUES = _by_spelling(
    {
        **_SHARED,
        "arch": "--cuda-gpu-arch --offload-arch --amdgpu-target",
        "no-arch": "--no-cuda-gpu-arch --no-offload-arch",
        "ptxas": "-Xcuda-ptxas",
        "unknown": "-Xclang -Xarch_host -Xlinker -Xcuda-fatbinary -mllvm -target --sysroot"
        " -isysroot -include-pch",
    }
)
# Options without a value, by the key that each turns on, or off after `!`.
_SHARED_SWITCHES = {
    "no-warnings": "-w --disable-warnings",
    "no-deprecation-warnings": "-Wno-deprecated-declarations --Wno-deprecated-declarations",
}
NVCC_SWITCHES = _by_spelling(
    {
        **_SHARED_SWITCHES,
        "fast-math": "-use_fast_math --use_fast_math",
        "relaxed-constexpr": "-expt-relaxed-constexpr --expt-relaxed-constexpr",
        "extended-lambda": "-extended-lambda --extended-lambda -expt-extended-lambda"
        " --expt-extended-lambda",
        "restrict": "-restrict --restrict",
        "relocatable": "-dc --device-c",
        "!relocatable": "-dw --device-w",
        "line-info": "-lineinfo --generate-line-info",
        "device-debug": "-G --device-debug",
        "extra-vectorization": "-extra-device-vectorization --extra-device-vectorization",
        "keep-device-functions": "-keep-device-functions --keep-device-functions",
        "extensible-whole-program": "-ewp --extensible-whole-program",
    }
)
CLANG_SWITCHES = _by_spelling(
    {
        **_SHARED_SWITCHES,
        "fast-math": "-ffast-math -Ofast",
        "!fast-math": "-fno-fast-math",
        "ftz": "-fgpu-flush-denormals-to-zero -fcuda-flush-denormals-to-zero",
        "!ftz": "-fno-gpu-flush-denormals-to-zero -fno-cuda-flush-denormals-to-zero",
        "fmad": "-ffp-contract=fast -ffp-contract=on",
        "!fmad": "-ffp-contract=off",
        "relocatable": "-fgpu-rdc -fcuda-rdc",
        "!relocatable": "-fno-gpu-rdc -fno-cuda-rdc",
        "line-info": "-gline-tables-only -gline-directives-only -gmlt",
        "device-debug": "--cuda-noopt-device-debug",
        "unsafe-atomics": "-munsafe-fp-atomics",
        "!unsafe-atomics": "-mno-unsafe-fp-atomics",
        "per-thread-stream": "-fgpu-default-stream=per-thread",
    }
)
