"""The type of number in which matrix products are quickest."""

from functools import cache

import torch
from llvmlite.binding import get_host_cpu_features


@cache
def quickest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 is several times quicker where the processor has instructions for it, and slower elsewhere."""
    is_native = device.type == "cpu" and get_host_cpu_features().get("avx512bf16", False)
    return torch.bfloat16 if is_native and torch.backends.mkldnn.is_available() else torch.float32
