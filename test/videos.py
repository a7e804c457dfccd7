"""Small videos, whose frames each show their own number as a level of grey."""

from fractions import Fraction

import av
import numpy as np

from images import texture

RATE_HZ = 30


def write_video(path, ticks=range(30), codec="mpeg4", audio_s=0, **muxer):
    """A frame at each of `ticks`, which count thirtieths of a second."""
    with av.open(str(path), "w", options=muxer) as container:
        video = container.add_stream(codec, RATE_HZ)
        encoder = video.codec_context
        encoder.width, encoder.height, encoder.gop_size = 128, 96, 5
        encoder.bit_rate = 4_000_000
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        audio = container.add_stream("aac", 8000) if audio_s else None
        for number, tick in enumerate(ticks):
            rgb = texture(128, 96, number).copy()
            rgb[:32, :32] = 8 * number
            frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, RATE_HZ)
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        if audio:
            silence = av.AudioFrame.from_ndarray(
                np.zeros((1, 8000 * audio_s), "f4"), "fltp", "mono"
            )
            silence.sample_rate, silence.pts = 8000, 0
            container.mux([*audio.encode(silence), *audio.encode(None)])
    return path


def number_shown(rgb):
    return round(rgb[4:28, 4:28].mean() / 8)


def punch_hole(path):
    """Zero the middle fifth of the file."""
    data = bytearray(path.read_bytes())
    fifth = len(data) // 5
    data[2 * fifth : 3 * fifth] = bytes(fifth)
    path.write_bytes(data)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
