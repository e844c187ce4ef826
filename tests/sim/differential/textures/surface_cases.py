"""The cases of suld, sust and sured."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from device import (
    CHANNELS,
    CUBE,
    SURFACE,
    Case,
    Image,
    Row,
)
from operands import PACKED, SHAPES, image_of, make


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
