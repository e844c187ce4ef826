"""Two extensions that each carry cujit share a stream and a buffer, and exit cleanly.

Usage: extensions_test.py FOLDER_OF_EXTENSIONS [--shared] [--pytorch]

With --shared they link one shared library instead.
"""

import importlib
import os
import sys
from types import ModuleType

alive_at_exit: list[object] = []


def share_between_copies(first: ModuleType, second: ModuleType, one_library: bool) -> None:
    stream = first.own_stream()
    seen = first.live_streams(), second.live_streams()
    assert seen == ((1, 1) if one_library else (1, 0)), f"the two see {seen} streams"

    tensor = second.scale(first.ones(1000, stream), 3.0, stream)
    assert first.last(first.scale(tensor, 2.0, stream), stream) == 6.0
    alive_at_exit.append(second.scale(first.ones(10, stream), 1.0, stream))


def share_with_pytorch(first: ModuleType, second: ModuleType) -> None:
    import torch

    stream = torch.cuda.Stream()
    handle = stream.cuda_stream
    with torch.cuda.stream(stream):
        theirs = torch.arange(1 << 22, dtype=torch.float32, device="cuda")
        first.scale(torch.to_dlpack(theirs), 2.0, handle)
        ours = torch.from_dlpack(second.ones(1 << 22, handle))
        ours += theirs
        assert ours[-1].item() == 2 * ((1 << 22) - 1) + 1

    # Owners come and go inside PyTorch's capture.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        alive_at_exit.clear()
        theirs += 1
    graph.replay()
    assert theirs[1].item() == 3
    alive_at_exit.extend([ours, theirs, graph])


def main(folder: str, *flags: str) -> None:
    sys.path.insert(0, folder)
    # The worst case: each copy's symbols could satisfy the other's.
    sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
    first, second = (importlib.import_module(f"{name}_extension") for name in ("first", "second"))
    sys.setdlopenflags(os.RTLD_NOW)

    share_between_copies(first, second, "--shared" in flags)
    if "--pytorch" in flags:
        share_with_pytorch(first, second)
    print("shared correctly")


if __name__ == "__main__":
    main(*sys.argv[1:])
