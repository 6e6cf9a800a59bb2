import triton
import triton.language as tl


@triton.jit
def double(x, BLOCK: tl.constexpr):
    places = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(places, 2 * tl.load(places))
