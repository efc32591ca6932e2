"""TaU (Zhan et al. 2023): adapt COMET to the data at hand, by making its noisy scores agree.

For each batch: estimate the uncertainty with dropout on, take a step against it, and predict.
The model itself is never changed, so there is nothing to restore.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pairsift.data_schemas.comet import TauSettings
from pairsift.errors import PairsiftError
from pairsift.models.comet.model import Comet, CometSpec, load_comet
from pairsift.models.comet.pooling import Texts
from pairsift.models.comet.regressor import Regressor
from pairsift.models.encoder import hardware
from pairsift.models.encoder.dropout import Noise, derive_keys
from pairsift.models.threads import Map

WINDOW_BYTES = 1 << 28  # of pooled layers that are made at once, unless one batch needs more
KEPT_BYTES = 1 << 31  # of noise-free pooled layers that are kept for the next sweep


class Estimates(NamedTuple):
    scores: np.ndarray
    uncertainty: np.ndarray  # the standard deviation of the noisy scores


class Encoded(NamedTuple):
    places: np.ndarray  # (inputs, systems, segments)
    clean: Tensor  # (sequences, layers, width)
    noisy: Tensor  # (sequences, passes or 1, layers, width)


class Adapter:
    """One system's copy of the parameters that change, and its optimiser."""

    def __init__(self, base: Regressor, settings: TauSettings, dtype: torch.dtype) -> None:
        self.settings, tensors = settings, base.tensors()
        self.adapted = [*range(2)] * ("mix" in settings.tau_parameters)
        # A plain last bias cannot change the uncertainty, but Adam would follow its rounding noise.
        stop = len(tensors) - (not base.settings.final_activation)
        self.adapted += [*range(2, stop)] * ("estimator" in settings.tau_parameters)
        for n in self.adapted:
            tensors[n] = tensors[n].clone().requires_grad_()
        self.regressor = Regressor.of(base.settings, tensors)
        self.dtype = torch.float32 if "estimator" in settings.tau_parameters else dtype
        self.optimizer = torch.optim.Adam([tensors[n] for n in self.adapted], settings.tau_rate)

    def parameters(self) -> dict[str, np.ndarray]:
        tensors = self.regressor.tensors()
        return {str(n): tensors[n].detach().cpu().numpy() for n in self.adapted}

    @torch.no_grad()
    def assign(self, parameters: dict[str, np.ndarray]) -> "Adapter":
        for n, values in parameters.items():
            self.regressor.tensors()[int(n)].copy_(torch.tensor(values))
        return self


class Tau:
    def __init__(self, comet: Comet, settings: TauSettings, seed: int, spread: Map = map) -> None:
        own = comet.pooler.settings
        if own.pool == "max" or (own.layer != "mix" and "mix" in settings.tau_parameters):
            raise PairsiftError(
                f"TaU needs a layer mix and no max pooling, unlike {comet.spec.name}"
            )
        self.comet, self.settings, self.seed, self.spread = comet, settings, seed, spread
        # The noisy passes are nearly all of the estimator's work, and need no more digits.
        self.dtype = hardware.training_dtype(comet.spec.device, comet.spec.precision)
        self.quick = comet.regressor.with_hidden_layers_in(self.dtype).linears
        self.encoder_passes = {"paper": settings.tau_passes, "released": 1, "cheap": 0}[
            settings.tau_method or "paper"
        ]

    def adapter(self) -> Adapter:
        return Adapter(self.comet.regressor, self.settings, self.dtype)

    def run(
        self,
        systems: Sequence[Texts],
        adapters: Sequence[Adapter],
        learn: bool = True,
        advance: Callable[[float], None] = lambda share: None,
    ) -> list[Estimates]:
        """Systems with the same sources go in step, so that each sentence is encoded once."""
        systems = [self.comet.spec.select(it) for it in systems]
        count, sweeps = len(systems[0].hypotheses), self.settings.tau_sweeps if learn else 1
        found = [Estimates(*np.zeros((2, count), np.float32)) for _ in systems]
        kept: dict[int, Tensor] = {}
        for sweep in range(sweeps):
            for number, rows in enumerate(self._windows(systems)):
                encoded = self._encode([it.take(rows) for it in systems], sweep, kept.get(number))
                if sweep < sweeps - 1 and sum(it.nbytes for it in kept.values()) < KEPT_BYTES:
                    kept[number] = encoded.clean
                work = partial(self._run_window, encoded, rows, sweep, learn)
                list(self.spread(work, range(len(systems)), adapters, found))
                advance(len(rows) / count / sweeps)
        return found

    def _windows(self, systems: Sequence[Texts]) -> Iterator[np.ndarray]:
        """Whole batches of segments, from the shortest source to the longest."""
        first, transformer = systems[0], self.comet.pooler.transformer
        guide = first.references[0] if first.sources is None else first.sources
        order = np.argsort([len(it.strip()) for it in guide], kind="stable")
        size = 4 * (len(transformer.layers) + 1) * transformer.config["hidden_size"]
        size *= (self.encoder_passes + 1) * (len(systems) + 2) * self.settings.tau_batch
        step = max(1, WINDOW_BYTES // size) * self.settings.tau_batch
        return (order[start : start + step] for start in range(0, len(order), step))

    def _encode(self, systems: Sequence[Texts], sweep: int, clean: Tensor | None) -> Encoded:
        def join(sides: Sequence[Sequence[str]]) -> list[str]:
            return [sentence for side in sides for sentence in side]

        hypotheses, sources, references = zip(*systems, strict=True)
        pooler = self.comet.pooler
        sequences, places = pooler.tokenize(
            Texts(
                join(hypotheses),
                None if sources[0] is None else join(sources),
                [join(it) for it in zip(*references, strict=True)],
            )
        )
        places = places.reshape(len(places), len(systems), -1)
        if clean is None and self.settings.tau_method != "released":
            clean = pooler.pool(sequences, spread=self.spread)
        if clean is not None and not self.encoder_passes:
            return Encoded(places, clean, clean[:, None])
        seed = self.seed << 16 | sweep
        noisy = pooler.pool_noisily(sequences, self.encoder_passes, seed, self.spread)
        return Encoded(places, noisy[:, 0] if clean is None else clean, noisy)

    def _run_window(
        self,
        encoded: Encoded,
        rows: np.ndarray,
        sweep: int,
        learn: bool,
        system: int,
        adapter: Adapter,
        out: Estimates,
    ) -> None:
        for start in range(0, len(rows), self.settings.tau_batch):
            span = slice(start, start + self.settings.tau_batch)
            places, batch = encoded.places[:, system, span], rows[span]
            with torch.set_grad_enabled(learn):
                uncertainty, vectors = self.estimate(adapter, encoded.noisy, places, batch, sweep)
            if learn:
                adapter.optimizer.zero_grad()
                uncertainty.mean().backward()
                adapter.optimizer.step()
            with torch.no_grad():
                if self.settings.tau_method == "released":  # the noisy ones, from before the step
                    vectors = [it[:, 0] for it in vectors]
                else:
                    weights = adapter.regressor.layer_weights()
                    vectors = [weights @ encoded.clean[it] for it in places]
                out.scores[batch] = self.comet.checked(adapter.regressor(vectors))
            out.uncertainty[batch] = self.comet.checked(uncertainty.detach())

    def draw(self, inputs: int, batch: np.ndarray, sweep: int) -> tuple[Tensor, Noise]:
        """The layers kept, (inputs, draws, layers), and the estimator's noise, for a batch."""
        regressor, passes = self.comet.regressor, self.settings.tau_passes
        draws = 1 if self.settings.tau_method == "released" else passes
        random = np.random.default_rng([self.seed, sweep, int(batch[0])])
        kept = random.random((inputs, draws, len(regressor.scalars))) >= regressor.settings.dropout
        keys = derive_keys(batch[:, None], np.arange(passes), sweep, self.seed)
        device = regressor.scalars.device
        return torch.from_numpy(kept).to(device), Noise(keys.ravel(), device)

    def estimate(
        self, adapter: Adapter, noisy: Tensor, places: np.ndarray, batch: np.ndarray, sweep: int
    ) -> tuple[Tensor, list[Tensor]]:
        """Each segment's uncertainty, and each input's (segments, passes, width) vectors."""
        regressor, (kept, noise) = adapter.regressor, self.draw(len(places), batch, sweep)
        vectors = []
        for weights, rows in zip(regressor.layer_weights(kept), places, strict=True):
            layers = noisy[rows]
            shared = layers.shape[1] == 1
            mixed = weights @ layers[:, 0] if shared else (weights[:, None] @ layers)[:, :, 0]
            vectors.append(mixed.expand(-1, self.settings.tau_passes, -1))
        if adapter.dtype != torch.float32:
            regressor = Regressor(
                regressor.settings, regressor.scalars, regressor.gamma, self.quick
            )
        return regressor(vectors, noise).std(1), vectors


def adapt_and_score(
    model: CometSpec,
    settings: TauSettings,
    seed: int,
    systems: Sequence[tuple],
    spread: Map = map,
    advance: Callable[[float], None] = lambda share: None,
) -> list[Estimates]:
    """Each system, given as the fields of `Texts`, starts from the model as it was saved."""
    tau = Tau(load_comet(model), settings, seed, spread)
    return tau.run([Texts(*it) for it in systems], [tau.adapter() for _ in systems], True, advance)
