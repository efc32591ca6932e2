"""A progress bar for each stage. Where stderr is a log file, a line now and then instead."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from pairsift.runners.progress import Listener, Progress

LOG_EVERY = 30.0  # seconds


def _describe(task: bars.Task) -> str:
    elapsed = task.finished_time if task.finished else task.elapsed
    if not task.completed or not elapsed:
        return ""
    rate = task.completed / elapsed
    if task.finished or not task.total:
        return f"{rate:>11,.0f} pairs/s  {elapsed:,.1f} s"
    left = timedelta(seconds=round((task.total - task.completed) / rate))
    return f"{rate:>11,.0f} pairs/s  {left} left"


class RateColumn(bars.ProgressColumn):
    def render(self, task: bars.Task) -> Text:
        return Text(_describe(task))


class Display:
    def __init__(self) -> None:
        self.console = Console(stderr=True, highlight=False)
        columns = "{task.description}", bars.BarColumn(24), bars.TaskProgressColumn(), RateColumn()
        self.bars = bars.Progress(*columns, console=self.console)
        self.tasks: dict[str, bars.Task] = {}
        self.lock, self.logged = threading.Lock(), time.monotonic()

    def __call__(self, progress: Progress) -> None:
        with self.lock:
            if progress.stage not in self.tasks:
                self.bars.add_task(progress.stage, total=progress.total)
                self.tasks[progress.stage] = self.bars.tasks[-1]
            task = self.tasks[progress.stage]
            done = task.completed + progress.pairs
            if progress.total:  # just short of the end until the stage says that it is over
                done = progress.total if progress.finished else min(done, progress.total * 0.999)
            self.bars.update(task.id, total=progress.total, completed=done)
            due = progress.finished or time.monotonic() > self.logged + LOG_EVERY
            if due and not self.console.is_terminal:
                self.logged = time.monotonic()
                self.console.print(
                    f"{task.description:<18}{task.percentage:4.0f}% {_describe(task)}"
                )


@contextmanager
def progress_bars() -> Iterator[Listener]:
    display = Display()
    with display.bars if display.console.is_terminal else nullcontext():
        yield display
