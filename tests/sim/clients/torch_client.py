"""Ordinary PyTorch code that needs none of its kernels. It prints what it saw, as JSON."""

import copy
import json

import torch


def out_of_memory_message() -> str:
    try:
        torch.empty(4 << 30, dtype=torch.uint8, device="cuda")
    except torch.cuda.OutOfMemoryError as error:
        return str(error)
    return ""


def main() -> None:
    properties = torch.cuda.get_device_properties(0)
    tensor = torch.arange(1 << 20, dtype=torch.float32)
    original = torch.nn.Sequential(torch.nn.Linear(1024, 4096), torch.nn.Linear(4096, 10))
    model = copy.deepcopy(original).to("cuda")
    pairs = zip(model.parameters(), original.parameters(), strict=True)
    torch.empty(1 << 30, dtype=torch.uint8, device="cuda")
    seen = {
        "cuda": torch.version.cuda,
        "available": torch.cuda.is_available(),
        "count": torch.cuda.device_count(),
        "properties": [
            properties.name,
            properties.major,
            properties.minor,
            properties.total_memory,
        ],
        "tensor_came_back": torch.equal(tensor.cuda().cpu(), tensor),
        "model_devices": sorted({str(weights.device) for weights in model.parameters()}),
        "model_came_back": all(torch.equal(moved.cpu(), kept) for moved, kept in pairs),
        "out_of_memory": out_of_memory_message(),
        "reserved_peak": torch.cuda.max_memory_reserved(),
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
