"""Video files, through PyAV, which reads on past damage and says that it met some."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np

from acanet_core.errors import AcanetError
from acanet_core.io.camera_image import CameraImage, LazyImage, Source
from acanet_core.io.lost_frames import lost_frames
from acanet_core.io.paths import frame_name
from acanet_core.limits import check_image_size

DEFAULT_RATE_HZ = 30.0
TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg would draw these as a terminal.
MAX_OVERHEAD_BYTES = 256  # Between two Matroska packets; any more was skipped as damage.


def open_video(path: Path) -> Source:
    with _opened(path) as container:
        stream = container.streams.best("video")
        if stream is None or not stream.codec_context or container.format.name in TEXT_FORMATS:
            raise _unreadable(path)
        if any(size := (stream.codec_context.width, stream.codec_context.height)):
            check_image_size(*size)
        decoder = _Decoder(container)
        return Source(_entries(path), decoder.declared_frames() or None, decoder.rate_hz)


def _opened(path: Path) -> Any:
    # Neither a name such as `tcp:x.mp4` nor a line of a playlist is taken for an address.
    opener: Any = partial(av.open, f"file:{path}", container_options={"protocol_whitelist": "file"})
    try:
        return opener()
    except UnicodeDecodeError:  # Python 3.10's PyAV must be told to pass over such tags.
        return opener(metadata_errors="ignore")
    except av.FFmpegError as error:
        raise _unreadable(path, f": {error.strerror}") from error


def _unreadable(path: Path, cause: str = "") -> AcanetError:
    return AcanetError(f"{path} is not an image, a video or a bag that can be read{cause}")


def _entries(path: Path) -> Iterator[LazyImage]:
    with _opened(path) as container:
        decoder = _Decoder(container)
        for index, stamp_s, frame in decoder.frames():
            yield LazyImage(frame_name(path, index), partial(_image, frame, stamp_s))
        if damage := decoder.damage():
            yield lost_frames(path.name, *damage)


def _image(frame: Any, stamp_s: float) -> CameraImage:
    check_image_size(frame.width, frame.height)
    try:
        rgb = frame.to_ndarray(format="rgb24")
    except av.FFmpegError as error:
        raise AcanetError(f"cannot convert the frame to RGB: {error.strerror}") from error
    # A phone stores what its sensor saw, and the anticlockwise turn that makes it upright.
    upright = np.rot90(rgb, round(frame.rotation / 90))
    return CameraImage(np.ascontiguousarray(upright), stamp_s=stamp_s)


class _Decoder:
    """One pass over a video, which gathers evidence of damage.

    Fewer frames than the header counts is no evidence: edit lists and variable rates do that too.
    """

    def __init__(self, container: Any) -> None:
        self._container, self._stream = container, container.streams.best("video")
        self._format = container.format.name.partition(",")[0]
        self.rate_hz = float(self._stream.average_rate or 0) or DEFAULT_RATE_HZ
        self._start_s = float((self._stream.start_time or 0) * self._stream.time_base)
        self._stamps_s: list[float] = []
        self._refused = self._hidden = 0
        self._corrupt = self._skipped_bytes = False
        self._end_s = 0.0
        self._slack_s = 1.5 / self.rate_hz  # By which a sound file may end before its header says

    def declared_frames(self) -> int:
        duration_s = self._declared_end_s() - self._start_s
        return int(self._stream.frames) or max(0, round(duration_s * self.rate_hz))

    def frames(self) -> Iterator[tuple[int, float, Any]]:
        """Each frame that decodes, with its number and its seconds from the start."""
        avi_ticks: deque[int | None] = deque()  # AVI stamps its packets, and not what they show.
        for packet in self._packets():
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                self._refused += 1
                continue
            if packet is not None and self._format == "avi":
                avi_ticks.append(packet.dts)
            for frame in frames:
                ticks = avi_ticks.popleft() if avi_ticks else frame.pts
                index = len(self._stamps_s) + self._refused
                stamp_s = index / self.rate_hz if ticks is None else self._seconds(ticks)
                self._stamps_s.append(stamp_s)
                self._corrupt |= frame.is_corrupt
                yield index, stamp_s, frame

    def damage(self) -> tuple[int, str] | None:
        """Once all is read: how many frames were lost, and why; None for a sound file."""
        decoded = len(self._stamps_s)
        lost = max(self._refused, self.declared_frames() - self._hidden - decoded)
        longest_s = np.diff(sorted(self._stamps_s)).max(initial=0)
        if self._declared_end_s() - self._end_s > max(1.5 * longest_s, self._slack_s):
            state = f"ends at {self._end_s:.2f} s of {self._declared_end_s():.2f} s"
        elif self._refused or self._corrupt or (self._skipped_bytes and lost):
            state = "is damaged"
        elif decoded:
            return None
        else:
            state = "has no frame that can be decoded"
        if not lost:
            return 0, f"the video {state}, so some of its frames may be wrong or missing"
        about = "" if self._stream.frames else "about "
        return lost, f"the video {state}: {about}{lost} of its {decoded + lost} frames are lost"

    def _seconds(self, ticks: int) -> float:
        return float(ticks * self._stream.time_base) - self._start_s

    def _packets(self) -> Iterator[Any]:
        """The video's packets, and then None, which draws out the decoder's last frames."""
        matroska, next_byte = self._format == "matroska", None
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                is_video = packet.stream.index == self._stream.index
                ticks = packet.dts if self._format == "avi" or packet.pts is None else packet.pts
                if ticks is not None and (is_video or matroska):
                    end_s = float((ticks + (packet.duration or 0)) * packet.time_base)
                    self._end_s = max(self._end_s, end_s)
                if matroska and packet.stream.type == "audio":  # The header counts its priming.
                    length_s = float((packet.duration or 0) * packet.time_base)
                    self._slack_s = max(self._slack_s, 3 * length_s)
                if matroska and packet.pos is not None:
                    gap = packet.pos - (next_byte or packet.pos)
                    self._skipped_bytes |= gap > MAX_OVERHEAD_BYTES
                    # Audio packets that are laced into one block share its position.
                    next_byte = max(packet.pos, next_byte or 0) + packet.size
                if is_video:
                    self._corrupt |= packet.is_corrupt
                    self._hidden += packet.is_discard
                    yield packet
        except av.FFmpegError:
            self._corrupt = True
        yield None

    def _declared_end_s(self) -> float:
        """When the header says that the video ends; 0 where FFmpeg can only estimate it."""
        stream = self._stream
        if self._format == "avi":  # Its count includes the empty frames that mark a pause.
            return float(stream.frames * stream.time_base)
        if self._format == "mov" and stream.duration:
            return self._start_s + float(stream.duration * stream.time_base)
        if self._format == "matroska":  # Of its longest stream
            return float((self._container.duration or 0) / av.time_base)
        return 0.0
