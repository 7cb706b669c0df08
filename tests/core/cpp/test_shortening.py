from ptxbuild.core.cpp.names import shortened


def test_a_class_with_many_arguments_shows_its_first_ones():
    parts = ", ".join(f"lib::Iterator{n}<lib::Shape<{n}, 8>>" for n in range(12))
    name = f"lib::Kernel<lib::Gemm<lib::Mma<lib::Shape<128, 256, 64>, {parts}>, {parts}>>"
    assert shortened(name, 44) == "Kernel<Gemm<Mma<Shape<128, 256, 64>, …>>>"
