"""The device to run on, and the fastest arithmetic that it has."""

import itertools
import os
import re
import threading
from dataclasses import replace
from typing import Any, TypeVar

import torch

from pairsift.errors import PairsiftError
from pairsift.models.encoder.arithmetic import Arithmetic
from pairsift.models.encoder.int8 import Avx2Int8Arithmetic, Int8Arithmetic
from pairsift.models.encoder.onednn import OneDnnArithmetic, has_onednn
from pairsift.models.machine import this_machine, workers_machine

Spec = TypeVar("Spec", bound=Any)

_threads, _this_thread = itertools.count(), threading.local()


def choose_device(name: str) -> str:
    name = name.lower()
    if name == "auto":
        return "cuda" if workers_machine().gpus else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise PairsiftError(f"--device must be auto, cpu, cuda or cuda:N, not {name!r}")
    found = workers_machine().gpus if name != "cpu" else 1
    if int(name.partition(":")[2] or 0) >= found:
        raise PairsiftError(
            f"--device {name}: torch finds {found} GPUs on the workers. "
            "Check the driver and torch's build (on Dataflow, --accelerator), or use --device cpu."
        )
    return name


def own_device(device: str) -> str:
    """Plain `cuda` means all of a machine's GPUs: its threads are dealt out among them in turn."""
    if not torch.cuda.is_available() and device != "cpu" and workers_machine().gpus:
        return "cpu"  # a cluster's driver, which only looks at the model
    if device != "cuda":
        return device
    if not hasattr(_this_thread, "number"):
        _this_thread.number = next(_threads) + os.getpid()  # processes start from different ones
    return f"cuda:{_this_thread.number % max(torch.cuda.device_count(), 1)}"


def on_own_device(spec: Spec) -> Spec:
    """A model's description, with this thread's device."""
    return replace(spec, device=own_device(spec.device))


def choose_precision(precision: str, device: str, int8: bool = True) -> str:
    """`int8` says whether `auto` may choose it."""
    if device != "cpu":
        if precision == "int8":
            raise PairsiftError("--precision int8 is for the CPU; on a GPU use float16")
        return "float16" if precision == "auto" else precision
    if precision != "auto":
        return precision
    if int8 and _cpu_has("+avx2"):
        return "int8"
    return "bfloat16" if _cpu_has("+avx512bf16", "+bf16") else "float32"


def _cpu_has(*features: str) -> bool:
    return not set(features).isdisjoint(workers_machine().cpu_features)


def training_dtype(device: str, precision: str) -> torch.dtype:
    """For products that gradients pass through, which int8 and float16 cannot carry."""
    quick = (
        _cpu_has("+avx512bf16", "+bf16") if device == "cpu" else torch.cuda.is_bf16_supported(False)
    )
    return torch.bfloat16 if quick and precision != "float32" else torch.float32


def check_finite(values: torch.Tensor, model: str, precision: str) -> torch.Tensor:
    if not values.isfinite().all():
        raise PairsiftError(
            f"{model} gives numbers that are not finite in {precision}; try --precision float32"
        )
    return values


def use_one_thread() -> None:
    """For a pipeline's worker thread: workers fill the cores, and results stay the same."""
    torch.set_num_threads(1)


def make_arithmetic(device: str, precision: str) -> Arithmetic:
    if precision == "int8":
        features = this_machine().cpu_features
        only_avx2 = "+avx2" in features and "+avx512vnni" not in features
        return Avx2Int8Arithmetic() if only_avx2 else Int8Arithmetic()
    dtype = getattr(torch, precision)
    kind = OneDnnArithmetic if device == "cpu" and has_onednn(dtype) else Arithmetic
    return kind(torch.device(device), dtype)
