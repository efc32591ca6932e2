"""The device to run on, and the fastest arithmetic that it has."""

import re

import torch
from numba.core.codegen import get_host_cpu_features

from pairsift.errors import PairsiftError
from pairsift.models.encoder.arithmetic import Arithmetic
from pairsift.models.encoder.int8 import Int8Arithmetic


def choose_device(name: str) -> str:
    name = name.lower()
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise PairsiftError(f"--device must be auto, cpu, cuda or cuda:N, not {name!r}")
    found = torch.cuda.device_count() if name != "cpu" else 1
    if int(name.partition(":")[2] or 0) >= found:
        raise PairsiftError(
            f"--device {name}: torch {torch.__version__} finds {found} GPUs here. "
            "Check the driver and torch's build, or use --device cpu."
        )
    return name


def choose_precision(precision: str, device: str) -> str:
    if device != "cpu":
        if precision == "int8":
            raise PairsiftError("--precision int8 is for the CPU; on a GPU use float16")
        return "float16" if precision == "auto" else precision
    if precision != "auto":
        return precision
    features = set(get_host_cpu_features().split(","))
    if "+avx512vnni" in features:  # elsewhere torch's int8 product is a slow reference loop
        return "int8"
    return "bfloat16" if features & {"+avx512bf16", "+bf16"} else "float32"


def use_one_thread() -> None:
    """For a pipeline's worker thread: workers fill the cores, and results stay the same."""
    torch.set_num_threads(1)


def make_arithmetic(device: str, precision: str) -> Arithmetic:
    if precision == "int8":
        return Int8Arithmetic()
    return Arithmetic(torch.device(device), getattr(torch, precision))
