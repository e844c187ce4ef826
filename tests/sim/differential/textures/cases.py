"""The cases of tex, tld4, txq and suq, and the list of all."""

import itertools
import struct
from collections.abc import Iterator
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
from operands import BLOCKS, COLOR, MODES, OUT, PACKED, SHAPES, image_of, make, mipmap_of, sample
from surface_cases import surfaces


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


def all_cases() -> Iterator[Case]:
    for group in addressing, formats, partitioned, fetches, gathers, mipmaps, queries, surfaces:
        yield from group()
