"""Well-known GPUs of the architectures that are in use today, to help a user choose one."""

PRODUCTS = {
    "sm_75": "T4, RTX 20",
    "sm_80": "A100, A30",
    "sm_86": "A10, A40, RTX 30",
    "sm_87": "Jetson Orin",
    "sm_89": "L4, L40, RTX 40",
    "sm_90": "H100, H200",
    "sm_100": "B200, GB200",
    "sm_103": "B300, GB300",
    "sm_110": "Jetson Thor",
    "sm_120": "RTX 50, RTX PRO 6000",
    "sm_121": "DGX Spark",
    "gfx906": "MI50, Radeon VII",
    "gfx908": "MI100",
    "gfx90a": "MI210, MI250",
    "gfx942": "MI300, MI325X",
    "gfx950": "MI350X, MI355X",
    "gfx1030": "RX 6800, RX 6900",
    "gfx1100": "RX 7900",
    "gfx1101": "RX 7700, RX 7800",
    "gfx1102": "RX 7600",
    "gfx1150": "Radeon 890M",
    "gfx1151": "Ryzen AI Max",
    "gfx1200": "RX 9060",
    "gfx1201": "RX 9070",
}


def products_of(arch: str) -> str | None:
    """sm_90a and sm_100f are for the GPUs of sm_90 and sm_100."""
    return PRODUCTS.get(arch.rstrip("af") if arch.startswith("sm_") else arch)
