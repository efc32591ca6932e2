"""The options of COMET, of TaU and of `train comet`."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from pairsift.data_schemas.options import Count, Location, Locations, Settings, listed, option

MAX_COMET_BUDGET = 20_000_000
MAX_TAU_SEGMENTS = 200_000


class CometSettings(Settings):
    """COMET"""

    comet: Location | None = option(None, "a COMET model's hub name or folder", "MODEL")
    comet_backend: Literal["pairsift", "unbabel"] = option(
        "pairsift", "unbabel runs any class through unbabel-comet, which unpickles the checkpoint"
    )
    comet_mix: Literal["softmax", "sparsemax"] | None = option(
        None, "how the layers are weighed, if not as the model says"
    )


class TauSettings(Settings):
    """TaU"""

    tau_method: Literal["paper", "cheap", "released"] | None = option(
        None,
        "dropout in every pass, after the encoder only (filter's default), or as in TaU's code",
    )
    tau_passes: int = option(30, "K, the noisy scores of a segment", "N", ge=2, le=1000)
    tau_sweeps: int = option(1, "J, the sweeps over the data", "N", ge=1, le=100)
    tau_batch: int = option(16, "segments in a step", "N", ge=1, le=1024)
    tau_rate: float = option(1e-4, "Adam's learning rate", "X", ge=0, le=1)
    tau_parameters: Annotated[tuple[Literal["mix", "estimator"], ...], BeforeValidator(listed)] = (
        option(("mix",), "what is adapted", "NAME", min_length=1)
    )

    def signature(self, seed: int) -> dict[str, object]:
        return {
            "method": self.tau_method or "paper",
            "K": self.tau_passes,
            "J": self.tau_sweeps,
            "batch": self.tau_batch,
            "rate": self.tau_rate,
            "adapted": "+".join(sorted(set(self.tau_parameters))),
            "seed": seed,
        }


class RerankingSettings(Settings):
    """Reranking by COMET"""

    comet_budget: Count = option(
        10_000, "the pairs at the top that --comet scores", "N", le=MAX_COMET_BUDGET
    )
    comet_weight: float = option(
        0.3, "the weight of COMET's rank against quality's", "X", ge=0, le=1
    )
    tau: bool = option(False, "adapt --comet to the corpus first, and give its uncertainty")
    tau_pairs: Count = option(1000, "the sample that it adapts on", "N", le=MAX_TAU_SEGMENTS)


class FittingSettings(Settings):
    """Training"""

    inputs: Locations = option(
        ..., "tables of source, hypothesis, score and perhaps reference", min_length=1
    )
    out: Location = option(..., "the folder for the model", "DIR")
    use_references: bool = option(True, "learn from the references, if the ratings have them")
    hidden_sizes: tuple[Annotated[int, Field(gt=0, le=8192)], ...] = option(
        (1024, 256), "the estimator's layers", "N", min_length=1, max_length=8
    )
    epochs: int = option(20, "most passes over the ratings", "N", ge=1, le=1000)
    rate: float = option(1e-4, "AdamW's learning rate", "X", gt=0, le=1)
    encoding: str = option("utf-8", "the input's text encoding", "NAME")


class Training(BaseModel):
    """`training.json`, beside the checkpoint."""

    format_version: int = 1
    pairsift_version: str
    ratings: int
    with_references: bool
    lowest: float  # the rating that a score of 0 stands for
    highest: float  # and of 1
    epochs: int
    held_out: int
    held_out_kendall: float | None
