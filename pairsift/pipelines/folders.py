"""Output folders: claiming one, publishing results into it, and clearing its work files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

from pydantic import BaseModel

from pairsift.data_schemas import evaluation
from pairsift.data_schemas.comet import Training
from pairsift.data_schemas.evaluation import Evaluation
from pairsift.data_schemas.summary import Summary
from pairsift.errors import PairsiftError
from pairsift.formats import model_files, storage
from pairsift.formats.lock import LOCK, locked
from pairsift.formats.model_files import Manifest, read_manifest
from pairsift.formats.results import (
    REPORT,
    RESULTS,
    SUMMARY,
    WORK,
    read_summary,
    read_versioned,
    write_summary,
)
from pairsift.transforms.ingest import ORIGINS, SHARDS
from pairsift.transforms.model_store import copy_model
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import DONE, OUTPUT

CLEAN_WORK = "clean"  # in the work folder


def check_apart(out: str, inputs: Iterable[str]) -> None:
    for path in inputs:
        if storage.is_within(out, storage.absolute(path)):
            raise PairsiftError(f"--out: {out} is in the input {path}; name another folder")
        if storage.is_within(storage.absolute(path), out):
            raise PairsiftError(f"--out: {out} holds the input {path}; name another folder")


@dataclass(frozen=True)
class OutputFolder:
    path: str
    kind: ClassVar[str]

    @property
    def work(self) -> str:
        return storage.join(self.path, WORK)

    @property
    def marker(self) -> str:
        return storage.join(self.work, f"pairsift-{self.kind}")

    @property
    def staged(self) -> str:
        """Where results that no stage writes wait to be published."""
        return storage.join(self.work, OUTPUT)

    def finished(self) -> object:
        """What describes the finished result in it, or None."""
        raise NotImplementedError

    def check_free(self, inputs: Iterable[str]) -> None:
        """The folder must be new, empty or an earlier result's, and hold none of the input."""
        if os.path.isfile(self.path):
            raise PairsiftError(f"--out: {self.path} is a file, not a folder")
        check_apart(self.path, inputs)
        if not (self.finished() or storage.exists(self.marker) or storage.is_empty(self.path)):
            raise PairsiftError(
                f"--out: {self.path} holds files and is not a pairsift {self.kind}; "
                "name a new or empty folder"
            )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder against other runs."""
        storage.mark(self.marker)
        with locked(self.work):
            yield


class ModelFolder(OutputFolder):
    kind = "model"

    def finished(self) -> Manifest | None:
        described = storage.exists(storage.join(self.path, model_files.MANIFEST))
        return read_manifest(self.path) if described else None

    def publish(self, source: str, manifest: Manifest) -> None:
        """Replace the model by the one in `source`, and drop the work files."""
        storage.remove(self.staged)
        copy_model(source, self.staged, manifest)
        earlier = self.finished() or manifest
        for name in (model_files.MANIFEST, *model_files.EXPORTS, *earlier.files):
            storage.remove(storage.join(self.path, name))
        _move_files(self.staged, self.path, last=model_files.MANIFEST)
        _clear(self.work, {os.path.basename(self.marker), LOCK})
        storage.remove(self.work)


class CometFolder(OutputFolder):
    kind = "comet"
    described = "training.json"

    def finished(self) -> Training | None:
        path = storage.join(self.path, self.described)
        return read_versioned(path, Training, 1) if storage.exists(path) else None

    def publish(self, source: str, training: Training) -> None:
        """Replace the checkpoint by the one in the local folder `source`."""
        storage.remove(self.staged)
        for name in storage.list_files(source):
            storage.copy(storage.join(source, name), storage.join(self.staged, name))
        content = training.model_dump_json(indent=1).encode()
        storage.write_bytes(storage.join(self.staged, self.described), content)
        for name in ("hparams.yaml", self.described):  # without the first, nothing loads it
            storage.remove(storage.join(self.path, name))
        _move_files(self.staged, self.path, last=self.described)
        storage.remove(self.work)


class ResultFolder(OutputFolder):
    def _replace(
        self,
        corpus: Corpus,
        steps: Sequence[str],
        old: Iterable[str],
        summary: BaseModel,
        keep: Iterable[str] = (),
    ) -> None:
        """Replace the `old` results by the named steps' output, and drop work that is now stale."""
        for step in steps:  # their files are about to leave, so a resumed run must write them anew
            storage.remove(corpus.path(DONE, step=step))
        for name in (SUMMARY, *old):
            storage.remove(storage.join(self.path, name))
        for folder in (self.staged, *(corpus.path(OUTPUT, step=step) for step in steps)):
            _move_files(folder, self.path)
        # What stays lets a changed setting skip the stages before it.
        keep = {
            os.path.basename(self.marker),
            LOCK,
            corpus.manifest,
            corpus.manifest + ORIGINS,
            *keep,
        }
        keep |= {step.folder for step in corpus.steps if step.name not in steps}
        _clear(self.work, keep | {shard.text_file for shard in corpus.every_shard()})
        write_summary(self.path, summary)


class RunFolder(ResultFolder):
    kind = "run"

    def finished(self) -> Summary | None:
        return read_summary(self.path) if storage.exists(storage.join(self.path, SUMMARY)) else None

    def check_preview(self) -> None:
        """A preview must not take the place of a whole run, finished or not."""
        earlier, shards = self.finished(), storage.list_files(storage.join(self.work, SHARDS))
        if not earlier.settings.get("sample") if earlier else len(shards) > 2:
            raise PairsiftError(
                f"--out: {self.path} holds a whole run; preview into another folder"
            )

    def publish(self, corpus: Corpus, steps: Sequence[str], summary: Summary) -> None:
        earlier, settings = self.finished(), summary.settings
        old = (
            [*map(os.path.basename, earlier.selection.files)]
            if earlier and earlier.selection
            else []
        )
        in_use = None if settings["labels"] else settings["model"]
        old += [name for name in RESULTS if storage.join(self.path, name) != in_use]
        self._replace(corpus, steps, old, summary, [CLEAN_WORK] if settings["clean"] else [])


class EvaluationFolder(ResultFolder):
    kind = "evaluation"

    def finished(self) -> Evaluation | None:
        path = storage.join(self.path, SUMMARY)
        return (
            read_versioned(path, Evaluation, evaluation.FORMAT_VERSION)
            if storage.exists(path)
            else None
        )

    def publish(self, corpus: Corpus, steps: Sequence[str], summary: Evaluation) -> None:
        self._replace(corpus, steps, ("segments", "wmt", REPORT), summary)


def _move_files(source: str, destination: str, last: str = "") -> None:
    for name in sorted(storage.list_files(source), key=lambda name: name == last):
        if not name.endswith(storage.TEMPORARY):
            storage.move(storage.join(source, name), storage.join(destination, name))


def _clear(work: str, keep: set[str]) -> None:
    """Remove every step's folder and shard's file that is not named."""
    stale = set()
    for name in storage.list_files(work):
        item = name if name.startswith(f"{SHARDS}/") else name.partition("/")[0]
        if item not in keep:
            stale.add(item)
            # These go first, or what is half removed would pass as whole.
            if name.endswith(f"/{DONE}") or os.path.basename(name).startswith("input-"):
                storage.remove(storage.join(work, name))
        elif name.endswith(storage.TEMPORARY):
            stale.add(name)
    for name in stale:
        storage.remove(storage.join(work, name))
