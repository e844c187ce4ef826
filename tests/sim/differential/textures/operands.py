"""Images, texels and operands. A case draws them from a generator that is seeded with its name."""

import math
import struct
from collections.abc import Callable
from dataclasses import replace
from random import Random

from device import (
    BORDER,
    CHANNELS,
    CLAMP,
    CUBE,
    LAYERED,
    MIRROR,
    NORMALIZED,
    WRAP,
    Case,
    Image,
    Row,
    Sampling,
)

OUT = "{%o0,%o1,%o2,%o3}"
FOUR = "{%r0,%r1,%r2,%r3}"
MODES = {"wrap": WRAP, "clamp": CLAMP, "mirror": MIRROR, "border": BORDER}
COLOR = (0.3, -2.5, 7.0, 0.9)
# Width, height, depth, flags, and the coordinate operand.
SHAPES = {
    "1d": (13, 0, 0, 0, "{%r0}"),
    "2d": (13, 6, 0, 0, "{%r0,%r1}"),
    "3d": (13, 6, 5, 0, FOUR),
    "a1d": (13, 0, 3, LAYERED, "{%r0,%r1}"),
    "a2d": (13, 6, 3, LAYERED, FOUR),
    "cube": (6, 6, 6, CUBE, FOUR),
    "acube": (6, 6, 12, CUBE | LAYERED, FOUR),
}
ODD = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    1e-42,
    -1e-42,
    -1e-9,
    7e4,
    -3e9,
    3e38,
    math.inf,
    -math.inf,
    math.nan,
]
# Formats that name their channels: CUarray_format, channels, bytes of an element.
PACKED = {"unorm8x2": (0xC1, 2, 2), "unorm16x4": (0xC5, 4, 8), "snorm8x1": (0xC6, 1, 1)}
PACKED |= {"snorm16x2": (0xCA, 2, 4), "unorm1010102": (0x50, 4, 4)}
BLOCKS = {"bc1": (0x91, 4, 8), "bc2": (0x93, 4, 16), "bc3": (0x95, 4, 16), "bc4": (0x97, 1, 8)}
BLOCKS |= {"bc4s": (0x98, 1, 8), "bc5": (0x99, 2, 16), "bc5s": (0x9A, 2, 16)}

Draw = Callable[[Random], Row]
THREADS = 128


def image_of(shape: str, channel: str = "f32", channels: int = 4, flags: int = 0) -> Image:
    code, size = CHANNELS[channel]
    width, height, depth, own, _ = SHAPES[shape]
    return Image(code, channels, size * channels, width, height, depth, own | flags)


def mipmap_of(shape: str, channel: str = "f32") -> Image:
    image = image_of(shape, channel)
    height = 20 if image.flags & CUBE else image.height * 3
    return replace(image, kind="mipmap", levels=4, width=20, height=height)


def texels_of(image: Image, level: int, random: Random, odd: bool) -> bytes:
    size = math.prod(image.extent(level))
    letter = {CHANNELS["f32"][0]: "f", CHANNELS["f16"][0]: "e"}.get(image.format)
    if letter is None:
        return random.randbytes(size)
    width = struct.calcsize(letter)

    def one() -> bytes:
        if odd and random.random() < 0.3:
            special = random.choice([0.0, -0.0, math.inf, -math.inf, math.nan])
            tiny = (random.getrandbits(9)).to_bytes(width, "little")
            return random.choice([struct.pack(letter, special), tiny, random.randbytes(width)])
        return struct.pack(letter, random.uniform(-1, 1) * 2 ** random.randint(-6, 2))

    return b"".join(one() for _ in range(size // width))


def make(name: str, image: Image, how: Sampling | None, code: str, draw: Draw) -> Case:
    random = Random(name)
    texels = [texels_of(image, i, random, "odd-texels" in name) for i in range(image.levels)]
    return Case(name, image, how, code, [draw(random) for _ in range(THREADS)], texels)


def place(
    shape: str, image: Image, how: Sampling, random: Random, odd: bool = False
) -> list[float]:
    """Four coordinates, with the layer first. Some are outside, and some on the edge of a texel."""

    def along(size: int) -> float:
        if odd and random.random() < 0.4:
            return random.choice(ODD)
        x = random.uniform(-1.3, 2.3) if random.random() < 0.4 else random.random()
        if random.random() < 0.2:
            x = round(x * size * 2) / (size * 2)
        return x if how.flags & NORMALIZED else x * size

    if "cube" in shape:
        # The longest component is a power of two, whose approximate reciprocal is exact.
        at = [random.choice([1.0, 0.97, random.random(), random.random()]) for _ in range(3)]
        at[random.randrange(3)] = 1.0
        length = 2.0 ** random.randint(-2, 2)
        at = [x * random.choice([-length, length]) for x in at]
    else:
        at = [along(n or 1) for n in (image.width, image.height, image.depth)[: int(shape[-2])]]
    layer = [random.choice([0, 1, 1, 2, 3, 70000, -1])] if shape[0] == "a" else []
    return (layer + at + [0.0] * 3)[:4]


def sample(name: str, shape: str, image: Image, how: Sampling, op: str = "tex") -> Case:
    """%r4 is a level, %r5 to %r7 are offsets, and %r8 and %r12 begin the gradients."""
    count = 3 if "cube" in shape else int(shape[-2])

    def vector(first: int) -> str:
        return "{" + ",".join(f"%r{first + i}" for i in range(4 if count == 3 else count)) + "}"

    def draw(random: Random) -> Row:
        odd = "odd-places" in name
        level = random.choice(ODD) if odd else random.uniform(-1, 5)
        at = place(shape, image, how, random, odd)
        scale = 2 ** random.uniform(-6, 0)
        if "cube" in shape:
            scale *= max(map(abs, at[shape == "acube" :])) / 2
        slopes = [random.uniform(-scale, scale) for _ in range(8)]
        offsets = [random.randint(-8, 7) for _ in range(3)]
        return [*at, level, *offsets, *slopes]

    more = {"tex.level": ", %r4", "tex.grad": f", {vector(8)}, {vector(12)}"}.get(op, "")
    more += f", {vector(5)}" if "offset" in name else ""
    code = f"{op}.{shape}.v4.f32.f32 {OUT}, [%t, {SHAPES[shape][4]}]{more}"
    return make(f"{op}.{shape}/{name}", image, how, code, draw)
