"""The cases. Each draws its texels and operands from a generator that is seeded with its name."""

import itertools
import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

from device import (
    AS_INTEGER,
    BORDER,
    CHANNELS,
    CLAMP,
    CUBE,
    EXACT_TRILINEAR,
    GATHER,
    LAYERED,
    MIRROR,
    NORMALIZED,
    SEAMLESS,
    SRGB,
    SURFACE,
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


def addressing() -> Iterator[Case]:
    for shape, (label, mode), scaled, linear in itertools.product(
        SHAPES, MODES.items(), (0, NORMALIZED), (False, True)
    ):
        how = Sampling((mode,) * 3, linear, scaled, border=COLOR)
        name = f"{label}{'-normalized' * bool(scaled)}{'-linear' * linear}"
        yield sample(name, shape, image_of(shape), how)
        if shape == "2d":
            yield sample(name + "-odd-places", shape, image_of(shape), how)
        if shape in ("2d", "3d"):
            yield sample(name + "-offset", shape, image_of(shape), how)
        if shape == "2d":
            yield sample(name + "-pitched", shape, replace(image_of(shape), kind="pitched"), how)
    for linear in False, True:
        how = Sampling((WRAP, BORDER, MIRROR), linear, NORMALIZED, border=COLOR)
        yield sample(f"mixed-{linear}", "3d", image_of("3d"), how)
        for width in 8191, 8193, 16385, 32769, 65535, 65537:
            image = replace(image_of("1d", "u8"), width=width)
            yield sample(f"{width}-wide-{linear}", "1d", image, replace(how, modes=(WRAP,) * 3))
        image = replace(image_of("2d", "u8"), width=20011, height=7)
        yield sample(f"wide-{linear}", "2d", image, how)
        for shape in "cube", "acube":
            how = Sampling(linear=linear, flags=NORMALIZED | SEAMLESS)
            yield sample(f"seamless-{linear}", shape, image_of(shape), how)
        for shape, other in ("1d", "2d"), ("2d", "1d"), ("2d", "3d"), ("3d", "2d"), ("2d", "a2d"):
            yield sample(f"of-{other}-{linear}", shape, image_of(other), Sampling(linear=linear))


def formats() -> Iterator[Case]:
    images = {f"{c}x{n}": image_of("2d", c, n) for c in CHANNELS for n in (1, 2, 4)}
    images |= {name: Image(*element, 13, 6) for name, element in PACKED.items()}
    for (name, image), flags, linear in itertools.product(
        images.items(), (0, AS_INTEGER, SRGB), (False, True)
    ):
        how = Sampling((BORDER, CLAMP, CLAMP), linear, flags, border=COLOR)
        yield sample(f"{name}-{flags}{'-linear' * linear}", "2d", image, how)
    for channel, shape in itertools.product(("u8", "s8", "u16", "s16", "f16", "f32"), ("1d", "3d")):
        yield sample(channel, shape, image_of(shape, channel), Sampling(linear=True))
    for channel, linear in itertools.product(("f16", "f32"), (False, True)):
        how = Sampling(linear=linear)
        case = sample(f"{channel}-odd-texels-{linear}", "2d", image_of("2d", channel), how)
        # On hardware a NaN may spread through a weight that has been rounded to 0.
        yield replace(case, rows=[[round(x * 8) / 8 for x in row[:2]] for row in case.rows])
    for (name, element), linear in itertools.product(BLOCKS.items(), (False, True)):
        image = Image(*element, 30, 22, block=4)
        yield sample(f"{name}-{linear}", "2d", image, Sampling(linear=linear))
    for flags in 0, SRGB:
        image = Image(0x92, 4, 8, 32, 24, block=4)
        yield sample(f"bc1-srgb-{flags}", "2d", image, Sampling(linear=True, flags=flags))
    how = Sampling(view=(0x19, 52, 24, 0, 0, 0, 0, 0))
    yield sample("view-as-bc1", "2d", image_of("2d", "u32", 2), how)
    for channel, linear in itertools.product(("u8", "s16", "f16", "f32"), (False, True)):
        case = sample(f"{channel}-{linear}", "2d", image_of("2d", channel), Sampling(linear=linear))
        code = "tex.2d.v2.f16x2.f32 {%o0,%o1}, [%t, {%r0,%r1}]"
        yield replace(case, name=f"{case.name}-to-f16x2", code=code)
        code = "tex.2d.v4.f16.f32 {%h0,%h1,%h2,%h3}|%p, [%t, {%r0,%r1}]; selp.b32 %o2, 1, 0, %p;"
        code += "mov.b32 %o0, {%h0,%h1}; mov.b32 %o1, {%h2,%h3}"
        yield replace(case, name=f"{case.name}-to-f16", code=code)


def partitioned() -> Iterator[Case]:
    """BC6H and BC7: a block for each mode with each partition, read at each of its texels."""
    for name, code in ("bc6", 0x9B), ("bc6s", 0x9C), ("bc7", 0x9D):
        random = Random(name)
        blocks = []
        for mode, partition in itertools.product(range(8), range(64)):
            bits = random.getrandbits(128)
            if name == "bc7":
                bits = (bits << 7 | partition << 1 | 1) << mode
            else:
                bits = bits & ~(31 << 77 | 31) | partition % 32 << 77 | random.randrange(32)
            blocks.append((bits % 2**128).to_bytes(16, "little"))
        image = Image(code, 4 if name == "bc7" else 3, 16, 64, 128, block=4)
        case = replace(sample(name, "2d", image, Sampling()), texels=[b"".join(blocks)])
        yield replace(case, rows=[[x + 0.5, y + 0.5] for y in range(128) for x in range(64)])
        yield replace(case, name=f"{case.name}-linear", sampling=Sampling(linear=True))


def indices(random: Random) -> Row:
    return [
        random.randint(-2, 14),
        *(random.randint(-1, 6) for _ in range(3)),
        random.randint(-1, 4),
    ]


def fetches() -> Iterator[Case]:
    for channel, channels, flags in itertools.product(CHANNELS, (1, 4), (0, AS_INTEGER)):
        image = replace(image_of("1d", channel, channels), kind="linear")
        how = Sampling((WRAP,) * 3, flags=flags, border=COLOR)
        code = f"tex.1d.v4.u32.s32 {OUT}, [%t, {{%r0}}]"
        yield make(f"fetch/{channel}x{channels}-{flags}", image, how, code, indices)
    for shape, (label, mode) in itertools.product(("1d", "2d", "3d", "a1d", "a2d"), MODES.items()):
        how = Sampling((mode,) * 3, True, NORMALIZED, levels=(0, 9), border=COLOR)
        code = f".{shape}.v4.f32.s32 {OUT}, [%t, {SHAPES[shape][4]}]"
        yield make(f"fetch/{shape}-{label}", image_of(shape), how, f"tex{code}", indices)
        code = f"tex.level{code}, %r4"
        yield make(f"fetch/{shape}-{label}-level", mipmap_of(shape), how, code, indices)
    yield sample("of-linear", "1d", replace(image_of("1d"), kind="linear"), Sampling())


def gathers() -> Iterator[Case]:
    for part, channel, (label, mode) in zip(
        "rgbargba", CHANNELS, itertools.cycle(MODES.items()), strict=False
    ):
        for channels, flags in itertools.product((1, 4), (NORMALIZED, AS_INTEGER)):
            how = Sampling((mode,) * 3, flags=flags, border=COLOR)
            image = image_of("2d", channel, channels, GATHER)
            yield sample(f"{channel}x{channels}-{label}-{flags}", "2d", image, how, f"tld4.{part}")
    yield sample("offset", "2d", image_of("2d"), Sampling(linear=True), "tld4.g")
    how = Sampling(linear=True, flags=NORMALIZED | SEAMLESS)
    yield sample("seamless", "cube", image_of("cube"), how, "tld4.r")
    yield sample("srgb", "2d", image_of("2d", "u8"), Sampling(flags=SRGB), "tld4.r")
    for shape in "a2d", "cube", "acube":
        yield sample("plain", shape, image_of(shape), Sampling(flags=NORMALIZED), "tld4.b")


def stays_on_its_face(case: Case, row: Row) -> bool:
    """Where a gradient leads onto another face, hardware's level is not reproduced this closely."""
    at = row[1:4] if case.image.flags & LAYERED else row[:3]
    ends = [[a + b for a, b in zip(at, row[first:], strict=False)] for first in (8, 12)]
    return len({max((abs(x), i, x < 0) for i, x in enumerate(v))[1:] for v in (at, *ends)}) == 1


def with_tolerance(case: Case) -> Case:
    """Each texel becomes its level and its place, so an error in the level shows as itself."""

    def ramps(level: int) -> bytes:
        row, rows, slices = case.image.extent(level)
        places = itertools.product(range(slices), range(rows), range(row // 16))
        texels = ((level, 16 * x / row, y / rows, z / slices) for z, y, x in places)
        return b"".join(struct.pack("4f", *texel) for texel in texels)

    texels = [ramps(level) for level in range(case.image.levels)]
    rows = [r for r in case.rows[:32] if not case.image.flags & CUBE or stays_on_its_face(case, r)]
    return replace(case, texels=texels, rows=rows, tolerance=2.5 / 256)


def mipmaps() -> Iterator[Case]:
    exact = Sampling((WRAP,) * 3, True, NORMALIZED | EXACT_TRILINEAR, 0, True, levels=(0, 9))
    ways = {
        "trilinear": exact,
        "quick": replace(exact, flags=NORMALIZED),
        "nearest": replace(exact, linear=False, mip_linear=False),
        "between": replace(exact, linear=False),
        "bilinear": replace(exact, mip_linear=False),
        "limited": replace(exact, bias=0.7, levels=(0.4, 2.3)),
    }
    for shape, (name, how), op in itertools.product(
        SHAPES, ways.items(), ("tex", "tex.level", "tex.grad")
    ):
        if shape == "2d" or name in ("trilinear", "nearest"):
            case = sample(f"mipmap-{name}", shape, mipmap_of(shape), how, op)
            yield with_tolerance(case) if op == "tex.grad" else case
    for channel in "u8", "s16", "f16":
        yield sample(f"mipmap-{channel}", "2d", mipmap_of("2d", channel), exact, "tex.level")
    yield sample("mipmap-odd-places", "2d", mipmap_of("2d"), exact, "tex.level")
    yield sample("mipmap-offset", "2d", mipmap_of("2d"), exact, "tex.level")
    yield sample("no-mipmap", "2d", image_of("2d"), exact, "tex.level")
    how = replace(exact, view=(0x18, 20, 18, 0, 1, 2, 0, 0))
    yield sample("view-of-levels", "2d", mipmap_of("2d"), how, "tex.level")
    yield sample(
        "view-of-layers", "a2d", image_of("a2d"), Sampling(view=(0x18, 13, 6, 3, 0, 0, 1, 2))
    )
    for view in 0, 0x03, 0x0B, 0x14, 0x01:
        how = Sampling(view=(view, 13, 6, 0, 0, 0, 0, 0))
        yield sample(f"view-as-{view}", "2d", image_of("2d", "u32", 1), how)


def queries() -> Iterator[Case]:
    def ask(name: str, image: Image, how: Sampling | None, op: str, what: str) -> Case:
        level = ", %r0" if op == "txq.level" else ""
        code = "; ".join(f"{op}.{x}.b32 %o{i}, [%t]{level}" for i, x in enumerate(what.split()))
        return make(f"{op}/{name}-{what.split()[0]}", image, how, code, lambda r: [r.randint(0, 3)])

    how = Sampling(flags=NORMALIZED)
    for shape in SHAPES:
        yield ask(shape, mipmap_of(shape), how, "txq", "width height depth")
        yield ask(shape, mipmap_of(shape), how, "txq.level", "width height depth")
        yield ask(shape, image_of(shape, flags=SURFACE), None, "suq", "width height depth")
    for kind, shape in ("linear", "1d"), ("pitched", "2d"):
        yield ask(
            kind, replace(image_of(shape), kind=kind), Sampling(), "txq", "width height depth"
        )


def surface(shape: str, image: Image, op: str, data: str, step: int) -> Case:
    """Each thread has a place of its own. Stores that may be clamped all have one value."""
    at = SHAPES[shape][4]
    code = f"{op} {data}, [%t, {at}]" if op.startswith("suld") else f"{op} [%t, {at}], {data}"
    code = "mov.b64 %d0, {%r4,%r5}; mov.b64 %d1, {%r6,%r7};" + code
    if op.startswith("suld") and "%d" in data:
        code += "; mov.b64 {%o0,%o1}, %d0; mov.b64 {%o2,%o3}, %d1"
    row, rows, slices = image.extent(0)
    margin = 0 if op.endswith("trap") else 1
    columns = image.width if ".p." in op else row // step
    ranges = [[x * step for x in range(-margin, columns + 2 * margin)]]
    ranges += [list(range(-margin, n + margin)) for n in (rows, slices)[: int(shape[-2]) - 1]]
    if shape[0] == "a":
        ranges.insert(0, list(range(slices + margin)))
    name = f"{op}/{image.format:#x}x{image.channels}{'-cube' * bool(image.flags & CUBE)}"
    case = make(name, image, None, code, lambda r: [r.getrandbits(32) for _ in range(4)])
    places = list(itertools.product(*ranges))
    Random(name).shuffle(places)
    if op.startswith("sust") and op.endswith("clamp"):
        case.rows = case.rows[:1] * len(case.rows)
        places = places[:20]
    case.rows = [[*(*p, 0, 0, 0)[:4], *row] for p, row in zip(places, case.rows, strict=False)]
    return case


def surfaces() -> Iterator[Case]:
    def data(op: str, count: int, bits: int) -> str:
        first = "%d{}" if bits == 64 else "%o{}" if op == "suld" else "%r{}"
        start = 4 if first == "%r{}" else 0
        return "{" + ",".join(first.format(start + i) for i in range(count)) + "}"

    shapes = ("1d", "2d", "3d", "a1d", "a2d")
    for op, mode in itertools.product(("suld", "sust"), ("trap", "clamp", "zero")):
        for shape in shapes:
            image = image_of(shape, "u32", 1, SURFACE)
            yield surface(shape, image, f"{op}.b.{shape}.b32.{mode}", data(op, 1, 32), 4)
        image = image_of("cube", "u32", 1, SURFACE)
        yield surface("a2d", image, f"{op}.b.a2d.b32.{mode}", data(op, 1, 32), 4)
        for count, bits in (1, 8), (2, 8), (4, 8), (1, 16), (4, 16), (2, 32), (4, 32), (2, 64):
            name = f"{op}.b.2d{f'.v{count}' * (count > 1)}.b{bits}.{mode}"
            for image in image_of("2d", "f32", 4, SURFACE), image_of("2d", "u8", 1, SURFACE):
                if count * bits <= 8 * image.width:
                    yield surface("2d", image, name, data(op, count, bits), count * bits // 8)
    for channel, channels in itertools.product(CHANNELS, (1, 4)):
        image = image_of("2d", channel, channels, SURFACE)
        yield surface("2d", image, "sust.p.2d.v4.b32.zero", data("sust", 4, 32), 1)
        yield surface("2d", image, "sust.p.2d.v2.b32.trap", data("sust", 2, 32), 1)
    for name, element in list(PACKED.items())[:-1]:
        case = surface(
            "2d",
            Image(*element, 13, 6, 0, SURFACE),
            "sust.p.2d.v4.b32.zero",
            data("sust", 4, 32),
            1,
        )
        random = Random(name)
        rows: list[Row] = [[*r[:4], *(random.uniform(-1.1, 1.1) for _ in r[4:])] for r in case.rows]
        yield replace(case, rows=rows)
    for shape, other in itertools.permutations(("1d", "2d", "3d", "a2d"), 2):
        if (shape, other) == ("a2d", "3d"):
            continue  # PTX leaves it undefined, and hardware reads the first slice for any layer.
        image = image_of(other, "u32", 1, SURFACE)
        case = surface(shape, image, f"suld.b.{shape}.b32.zero", "{%o0}", 4)
        yield replace(case, name=f"{case.name}-of-{other}")
    for op, kind in (
        *itertools.product(("add", "min", "max"), ("u32", "s32", "u64")),
        *(("min", "s64"), ("and", "b32"), ("or", "b32")),
    ):
        wide = kind.endswith("64")
        for shape, mode in ("1d", "trap"), ("2d", "clamp"), ("3d", "zero"):
            image = image_of(shape, "u32", 1 + wide, SURFACE)
            name = f"sured.b.{op}.{shape}.{kind}.{mode}"
            yield surface(shape, image, name, "%d0" if wide else "%r4", 4 + 4 * wide)
    for op, channel in itertools.product(("add", "min", "or"), ("u32", "s32")):
        image = image_of("2d", channel, 1, SURFACE)
        yield surface("2d", image, f"sured.p.{op}.2d.b32.zero", "%r4", 1)


def all_cases() -> Iterator[Case]:
    for group in addressing, formats, partitioned, fetches, gathers, mipmaps, queries, surfaces:
        yield from group()
