"""acanet predict"""

import argparse
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from tqdm import tqdm

from acanet_core.errors import AcanetError, UncalibratedError
from acanet_core.estimator import DepthEstimator
from acanet_core.geometry.camera_choice import CameraChoice, preview_camera
from acanet_core.io.camera_image import LazyImage, Source
from acanet_core.io.output_folder import PREVIEW, OutputFolder
from acanet_core.io.sources import open_source
from acanet_core.outputs.writing import write_preview, write_result
from acanet_core.settings import IntrinsicsOptions, Output

WORKERS = 3  # While one runs the network, the others decode and write.


class Predictor:
    def __init__(self, arguments: argparse.Namespace) -> None:
        values = vars(arguments)
        self.choice = CameraChoice(IntrinsicsOptions.pick(values))
        self.output, self.with_cloud = Output.pick(values), arguments.cloud
        self.estimator = DepthEstimator.from_settings(values)
        self.folder = OutputFolder(arguments.out, arguments.inputs)

    def predict(self, entry: LazyImage, name: str) -> str:
        """Write one picture's files, and return anything that the user should know about it."""
        picture = entry.load()
        height, width = picture.rgb.shape[:2]
        try:
            camera = self.choice.camera(width, height, picture.calibration, picture.topic)
        except UncalibratedError:
            result = self.estimator(picture.rgb, preview_camera(width, height))
            write_preview(self.folder.file(name, PREVIEW), result)
            raise
        result = self.estimator(picture.rgb, camera)
        write_result(self.folder, name, result, self.output, self.with_cloud)
        if result.blank:
            return "the picture shows nothing, so it has no depth"
        return "" if name == entry.name else f"that name is taken, so its files are named {name}"

    def outcomes(self, entries: Iterable[LazyImage]) -> Iterator[tuple[str, "Future[str]"]]:
        """In order, with only a few pictures in memory at a time."""
        started: deque[tuple[str, Future[str]]] = deque()
        with ThreadPoolExecutor(WORKERS) as pool:
            for entry in entries:
                name = self.folder.reserve(entry.name)
                started.append((entry.name, pool.submit(self.predict, entry, name)))
                if len(started) > WORKERS:
                    yield started.popleft()
            yield from started


def run(arguments: argparse.Namespace) -> None:
    sources: list[Source] = [open_source(path, arguments.topic) for path in arguments.inputs]
    predictor = Predictor(arguments)
    outcomes = predictor.outcomes(entry for source in sources for entry in source.entries)
    counts = [source.length or 0 for source in sources]
    done, failed, uncalibrated, cause = 0, 0, 0, ""
    for name, outcome in tqdm(outcomes, total=sum(counts) if all(counts) else None, disable=None):
        try:
            note = outcome.result()
            done += 1
        except UncalibratedError as error:
            uncalibrated, note, cause = uncalibrated + 1, "", str(error)
        except AcanetError as error:
            failed, note = failed + 1, str(error)
        if note:
            tqdm.write(f"{name}: {note}", sys.stderr)
    total = done + failed + uncalibrated
    print(f"wrote depth for {done} of {total} pictures to {arguments.out}")
    if uncalibrated:
        raise AcanetError(
            f"{uncalibrated} of {total} pictures have only a preview, because {cause}. For metres, "
            "give --camera FILE or --hfov DEGREES, or an input with CameraInfo or EXIF focal length"
        )
    if failed:
        raise AcanetError(f"{failed} of {total} pictures failed")
