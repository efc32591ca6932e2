"""A run's folder: claiming it, publishing results into it, and clearing its work files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from filelock import FileLock, Timeout

from pairsift.data_schemas.summary import Summary
from pairsift.errors import PairsiftError
from pairsift.formats import storage
from pairsift.formats.results import RESULTS, SUMMARY, WORK, read_summary, write_summary
from pairsift.transforms.ingest import MANIFEST, SHARDS
from pairsift.transforms.shard import Corpus
from pairsift.transforms.stage import DONE, OUTPUT

MARKER, LOCK = "pairsift-run", "lock"  # in the work folder


@dataclass(frozen=True)
class RunFolder:
    path: str

    @property
    def work(self) -> str:
        return storage.join(self.path, WORK)

    def finished(self) -> Summary | None:
        return read_summary(self.path) if storage.exists(storage.join(self.path, SUMMARY)) else None

    def check_free(self, inputs: Sequence[str]) -> None:
        """The folder must be new, empty or an earlier run's."""
        if os.path.isfile(self.path):
            raise PairsiftError(f"--out: {self.path} is a file, not a folder")
        if inside := [path for path in inputs if storage.is_within(path, self.path)]:
            raise PairsiftError(
                f"--out: {self.path} holds the input {inside[0]}; name another folder"
            )
        ours = self.finished() or storage.exists(storage.join(self.work, MARKER))
        if not ours and not storage.is_empty(self.path):
            raise PairsiftError(
                f"--out: {self.path} holds files and is not a pairsift run; "
                "name a new or empty folder"
            )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder against other runs."""
        storage.create_empty(storage.join(self.work, MARKER))
        lock = storage.join(self.work, LOCK)
        try:
            with FileLock(lock, blocking=False) if storage.is_local(lock) else nullcontext():
                yield
        except Timeout:
            raise PairsiftError(f"another pairsift run is using {self.path}") from None

    def publish(self, corpus: Corpus, steps: Sequence[str], summary: Summary) -> None:
        """Replace the results by the named steps' output, and drop the work that is now stale."""
        for step in steps:  # their files are about to leave, so a resumed run must write them anew
            storage.remove(corpus.path(DONE, step=step))
        earlier = self.finished()
        selected = earlier.selection.files if earlier and earlier.selection else ()
        for name in (SUMMARY, *map(os.path.basename, selected), *RESULTS):
            storage.remove(storage.join(self.path, name))
        for step in steps:
            for name in storage.list_files(folder := corpus.path(OUTPUT, step=step)):
                if not name.endswith(storage.TEMPORARY):
                    storage.move(storage.join(folder, name), storage.join(self.path, name))
        self._clear_work(corpus, steps)
        write_summary(self.path, summary)

    def _clear_work(self, corpus: Corpus, published: Sequence[str]) -> None:
        """Keep what lets a changed setting skip the stages before it."""
        folders = {step.folder for step in corpus.steps if step.name not in published}
        keep = {
            MARKER,
            LOCK,
            MANIFEST,
            *folders,
            *(shard.text_file for shard in corpus.every_shard()),
        }
        stale = set()
        for name in storage.list_files(self.work):
            item = name if name.startswith(f"{SHARDS}/") else name.partition("/")[0]
            if item not in keep:
                stale.add(item)
                if name == f"{item}/{DONE}":  # first, or a half-removed step would pass as done
                    storage.remove(storage.join(self.work, name))
            elif name.endswith(storage.TEMPORARY):
                stale.add(name)
        for name in stale:
            storage.remove(storage.join(self.work, name))
