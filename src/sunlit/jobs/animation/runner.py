"""Working through an animation's frames, here or on a cluster."""

import itertools
import time
from collections.abc import Collection, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sunlit.errors import SceneError
from sunlit.files.destinations import check_destination
from sunlit.images.video import write_video
from sunlit.jobs.animation.keeping import Keeping
from sunlit.jobs.animation.remote import Dispatcher
from sunlit.jobs.animation.stamps import Stamps
from sunlit.jobs.animation.storyboard import Storyboard, Take
from sunlit.jobs.animation.takes import FrameRenderer, render_take
from sunlit.jobs.animation.targets import Targets, numbered
from sunlit.rendering.executors.cluster import Cluster
from sunlit.rendering.exposure import Progress
from sunlit.rendering.progress_bars import Follow
from sunlit.rendering.result import Result, Stats

_POLL_SECONDS = 0.1
_QUEUED_FRAMES = 2  # Beyond one for each of the cluster's threads.


@dataclass
class Footage:
    """What came of rendering an animation.

    `frames` has the files of each finished frame, by its number, and `stats` the figures on those
    that were not there already. If it was stopped, it is not `is_complete`, and has no `videos`.
    """

    frames: dict[int, list[Path]] = field(default_factory=dict)
    videos: list[Path] = field(default_factory=list)
    stats: dict[int, Stats] = field(default_factory=dict)
    is_complete: bool = False


class Job(NamedTuple):
    frame: int
    take: Take
    stamp: str = ""
    keeping: Keeping | None = None


class Meter:
    """Tells `follow` of the whole animation's progress, and notes if it asks for a stop."""

    def __init__(self, count: int, follow: Follow) -> None:
        self.is_stopped = False
        self.done = 0
        self.count = count
        self._follow = follow
        self._start = time.perf_counter()

    def report(self, share_of_a_frame: float = 0) -> bool:
        fraction = min((self.done + share_of_a_frame) / self.count, 1)
        answer = self._follow(Progress(fraction, time.perf_counter() - self._start))
        self.is_stopped |= bool(answer)
        return self.is_stopped


def shoot(
    storyboard: Storyboard, frames: range, targets: Targets, follow: Follow, *,
    inputs: Collection[Path] = (), cluster: Any = None, checkpoint: Path | None = None,
    checkpoint_every: float = 60,
) -> Footage:  # fmt: skip
    """Render and save the frames that are not done, and then make the videos."""
    footage = Footage()
    meter = Meter(len(frames), follow)
    stamps = Stamps(storyboard)
    stamps.of(frames[0], storyboard.take(frames[0]))  # Mistakes show before anything is written.
    targets.prepare(frames, {*inputs, *stamps.images})
    if checkpoint:
        check_destination(numbered(checkpoint, frames[0]))

    def jobs() -> Iterator[Job]:
        for frame in itertools.takewhile(lambda _: not meter.is_stopped, frames):
            take = storyboard.take(frame)
            stamp = stamps.of(frame, take)
            if targets.is_done(frame, stamp):
                footage.frames[frame] = targets.files(frame)
                meter.done += 1
                meter.report()
            elif checkpoint:
                own = Keeping(numbered(checkpoint, frame), checkpoint_every, is_scratch=False)
                yield Job(frame, take, stamp, own)
            else:
                yield Job(frame, take, stamp, targets.scratch(frame, stamp, checkpoint_every))

    def save(job: Job, result: Result) -> None:
        targets.save(job.frame, job.stamp, result, storyboard.options.exposure)
        footage.frames[job.frame] = targets.files(job.frame)
        footage.stats[job.frame] = result.stats
        if result.checkpoint_failed and checkpoint:
            raise OSError(f"the checkpoint of frame {job.frame} could not be written")

    # A frame is written while the next is rendered.
    spread = 0 if checkpoint else len(frames)
    finished = results(storyboard, jobs(), meter, cluster, spread)
    with ThreadPoolExecutor(1) as writer, closing(finished):
        writing = None
        for job, result in finished:
            if writing:
                writing.result()
            writing = writer.submit(save, job, result)
    if writing:
        writing.result()
    footage.frames = dict(sorted(footage.frames.items()))
    if len(footage.frames) < len(frames):
        return footage
    for path in targets.videos:
        write_video(path, targets.pictures(frames), storyboard.fps / frames.step)
        footage.videos.append(path)
    footage.is_complete = True
    return footage


def results(
    storyboard: Storyboard, jobs: Iterable[Job], meter: Meter, cluster: Any, count: int
) -> Generator[tuple[Job, Result], None, None]:
    """Each job with its picture, as it ends.

    If `count` frames keep the whole cluster busy, each of its threads takes whole ones. Otherwise
    all share each frame.
    """
    with ExitStack() as stack:
        if cluster is not None:
            cluster = stack.enter_context(closing(Cluster(cluster)))
            if count >= max(cluster.slots(), 2):
                yield from _spread(storyboard, iter(jobs), meter, cluster)
                return
        renderer = None
        for job in jobs:
            if renderer is None:
                client = cluster and cluster.client
                renderer = FrameRenderer(job.take, storyboard.continuity, client)
                stack.enter_context(renderer)
            if (result := render_take(job.take, renderer.held, meter.report, job.keeping)) is None:
                return
            meter.done += 1
            yield job, result


def _spread(
    storyboard: Storyboard, jobs: Iterator[Job], meter: Meter, cluster: Cluster
) -> Iterator[tuple[Job, Result]]:
    running: dict[Future[Result | None], Job] = {}
    dispatcher = None
    with cluster.pool() as pool:
        while True:
            while len(running) < cluster.slots() + _QUEUED_FRAMES and (job := next(jobs, None)):
                if dispatcher is None:
                    continuity = storyboard.continuity
                    dispatcher = Dispatcher(cluster, pool, job.take.slices[0], continuity)
                running[dispatcher.submit(job.take)] = job
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                job = running.pop(future)
                if (result := future.result()) is None:
                    raise SceneError(f"frame {job.frame} was cancelled on the cluster")
                meter.done += 1
                yield job, result
            if meter.report() or meter.done == meter.count:
                return
