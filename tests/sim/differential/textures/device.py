"""Runs one texture or surface instruction on whichever libcuda.so.1 the loader finds."""

import ctypes
import struct
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

# CUarray_format, and the bytes of a channel.
CHANNELS = {
    "u8": (0x01, 1),
    "u16": (0x02, 2),
    "u32": (0x03, 4),
    "s8": (0x08, 1),
    "s16": (0x09, 2),
    "s32": (0x0A, 4),
    "f16": (0x10, 2),
    "f32": (0x20, 4),
}
LAYERED, SURFACE, CUBE, GATHER = 1, 2, 4, 8
WRAP, CLAMP, MIRROR, BORDER = range(4)
AS_INTEGER, NORMALIZED, SRGB, EXACT_TRILINEAR, SEAMLESS = 1, 2, 0x10, 0x20, 0x40
OPERANDS = 16

Row = Sequence[float | int]


@dataclass(frozen=True)
class Image:
    format: int
    channels: int
    element_bytes: int
    width: int
    height: int = 0
    depth: int = 0
    flags: int = 0
    kind: str = "array"  # Or "mipmap", "linear" or "pitched".
    levels: int = 1
    block: int = 1  # Texels along an element's edge.

    def extent(self, level: int) -> tuple[int, int, int]:
        """A level's bytes in a row, rows and slices."""
        columns, rows = (-(-max(n >> level, 1) // self.block) for n in (self.width, self.height))
        slices = self.depth if self.flags & (LAYERED | CUBE) else self.depth >> level
        return columns * self.element_bytes, rows, max(slices, 1)


@dataclass(frozen=True)
class Sampling:
    modes: tuple[int, int, int] = (CLAMP, CLAMP, CLAMP)
    linear: bool = False
    flags: int = 0
    anisotropy: int = 0
    mip_linear: bool = False
    bias: float = 0
    levels: tuple[float, float] = (0, 0)
    border: tuple[float, float, float, float] = (0, 0, 0, 0)
    view: tuple[int, ...] = ()  # The members of CUDA_RESOURCE_VIEW_DESC.

    def pack(self) -> bytes:
        filters = (self.linear, self.flags, self.anisotropy, self.mip_linear)
        return struct.pack("7I7f48x", *self.modes, *filters, self.bias, *self.levels, *self.border)


@dataclass
class Case:
    """Each row is a thread's %r0, %r1 and so on. `code` uses the object %t and sets %o0 to %o3."""

    name: str
    image: Image
    sampling: Sampling | None  # None for a surface.
    code: str
    rows: list[Row]
    texels: list[bytes] = field(default_factory=list)  # By level.
    tolerance: float = 0


class DriverError(Exception):
    pass


def kernel_of(code: str) -> bytes:
    loads = "".join(f"ld.global.b32 %r{i}, [%in+{4 * i}];\n" for i in range(OPERANDS))
    return f""".version 8.1
.target sm_75
.address_size 64
.visible .entry probe(.param .u64 object, .param .u64 in, .param .u64 out, .param .u32 count) {{
.reg .b32 %r<{OPERANDS}>, %o<4>, %i, %n; .reg .b64 %t, %in, %out, %d<2>;
.reg .b16 %h<4>; .reg .pred %p;
mov.u32 %i, %ctaid.x; mov.u32 %n, %tid.x; mad.lo.u32 %i, %i, 64, %n;
ld.param.u32 %n, [count]; setp.ge.u32 %p, %i, %n; @%p ret;
ld.param.u64 %t, [object]; ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
mad.wide.u32 %in, %i, {4 * OPERANDS}, %in; mad.wide.u32 %out, %i, 16, %out;
{loads}mov.b32 %o0, 0; mov.b32 %o1, 0; mov.b32 %o2, 0; mov.b32 %o3, 0;
{code};
st.global.v4.b32 [%out], {{%o0, %o1, %o2, %o3}};
ret;
}}
""".encode()


def pack_row(row: Row) -> bytes:
    words = (
        struct.pack("f", x) if isinstance(x, float) else struct.pack("I", x % 2**32) for x in row
    )
    return b"".join(words).ljust(4 * OPERANDS, b"\0")


class Device:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        self.kernels: dict[str, int] = {}
        self.call("cuInit", 0)
        self.call("cuCtxSetCurrent", self.make("cuDevicePrimaryCtxRetain", 0))

    def call(self, name: str, *arguments: object) -> None:
        wide = (ctypes.c_uint64(x) if isinstance(x, int) else x for x in arguments)
        if code := getattr(self.library, name)(*wide):
            raise DriverError(f"{name}:{code}")

    def make(self, name: str, *arguments: object) -> int:
        made = ctypes.c_uint64()
        self.call(name, ctypes.byref(made), *arguments)
        return made.value

    def name(self) -> str:
        text = ctypes.create_string_buffer(256)
        self.call("cuDeviceGetName", text, len(text), 0)
        return text.value.decode()

    def upload(self, data: bytes, held: ExitStack) -> int:
        address = self.make("cuMemAlloc_v2", len(data))
        held.callback(self.call, "cuMemFree_v2", address)
        self.call("cuMemcpyHtoD_v2", address, data, len(data))
        return address

    def copy(self, array: int, extent: tuple[int, int, int], data: bytes, to_array: bool) -> bytes:
        buffer = ctypes.create_string_buffer(data, len(data))
        host = struct.pack("32xQQ24xQQ", 1, ctypes.addressof(buffer), *extent[:2])
        device = struct.pack("32xQ16xQ24x", 3, array)
        ends = host + device if to_array else device + host
        self.call("cuMemcpy3D_v2", ends + struct.pack("3Q", *extent))
        return buffer.raw

    def resource(self, image: Image, texels: list[bytes], held: ExitStack) -> tuple[bytes, int]:
        """A CUDA_RESOURCE_DESC, and the first array in it."""
        element = (image.format, image.channels)
        if image.kind == "linear":
            return struct.pack(
                "QQIIQ", 2, self.upload(texels[0], held), *element, len(texels[0])
            ), 0
        if image.kind == "pitched":
            row, rows, _ = image.extent(0)
            pitch = (row // 32 + 2) * 32
            padded = (texels[0][y * row : (y + 1) * row].ljust(pitch, b"\x55") for y in range(rows))
            address = self.upload(b"".join(padded), held)
            return struct.pack("QQII3Q", 3, address, *element, image.width, rows, pitch), 0
        shape = struct.pack("3Q3I4x", image.width, image.height, image.depth, *element, image.flags)
        if image.kind == "array":
            arrays = [whole := self.make("cuArray3DCreate_v2", shape)]
            held.callback(self.call, "cuArrayDestroy", whole)
        else:
            whole = self.make("cuMipmappedArrayCreate", shape, image.levels)
            held.callback(self.call, "cuMipmappedArrayDestroy", whole)
            arrays = [self.make("cuMipmappedArrayGetLevel", whole, i) for i in range(len(texels))]
        for level, data in enumerate(texels):
            self.copy(arrays[level], image.extent(level), data, to_array=True)
        return struct.pack("QQ", image.kind == "mipmap", whole), arrays[0]

    def run(self, case: Case) -> bytes:
        """The threads' outputs, and after them the texels of a surface."""
        if case.code not in self.kernels:
            module = self.make("cuModuleLoadData", kernel_of(case.code))
            self.kernels[case.code] = self.make("cuModuleGetFunction", module, b"probe")
        with ExitStack() as held:
            resource, array = self.resource(case.image, case.texels, held)
            resource = resource.ljust(144, b"\0")
            if how := case.sampling:
                view = struct.pack("4Q4I64x", *how.view) if how.view else None
                handle = self.make("cuTexObjectCreate", resource, how.pack(), view)
            else:
                handle = self.make("cuSurfObjectCreate", resource)
            held.callback(self.call, "cuTexObjectDestroy" if how else "cuSurfObjectDestroy", handle)
            count = len(case.rows)
            operands = self.upload(b"".join(map(pack_row, case.rows)), held)
            out = self.upload(bytes(16 * count), held)
            values = [ctypes.c_uint64(x) for x in (handle, operands, out, count)]
            pointers = (ctypes.c_void_p * 4)(*map(ctypes.addressof, values))
            shape = (-(-count // 64), 1, 1, 64, 1, 1)
            self.call("cuLaunchKernel", self.kernels[case.code], *shape, 0, None, pointers, None)
            self.call("cuCtxSynchronize")
            outputs = ctypes.create_string_buffer(16 * count)
            self.call("cuMemcpyDtoH_v2", outputs, out, len(outputs))
            if how:
                return outputs.raw
            return outputs.raw + self.copy(array, case.image.extent(0), case.texels[0], False)
