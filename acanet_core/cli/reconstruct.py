"""acanet reconstruct"""

import argparse
import sys

import numpy as np
from tqdm import tqdm

from acanet_core.errors import AcanetError, UncalibratedError
from acanet_core.estimator import DepthEstimator
from acanet_core.geometry.camera_choice import CameraChoice
from acanet_core.io.recordings import open_recording
from acanet_core.mapping.volume import Volume
from acanet_core.outputs.depth_images import metres
from acanet_core.outputs.writing import write_png
from acanet_core.settings import Fusion, IntrinsicsOptions
from acanet_core.stream import DepthStream
from acanet_core.topics import is_body_frame


def run(arguments: argparse.Namespace) -> None:
    values, out = vars(arguments), arguments.out
    if out.suffix.lower() != ".ply" or out.is_dir():
        raise AcanetError(f"--out must name a .ply file, not {out}")
    recording = open_recording(
        arguments.input, arguments.topic, arguments.world_frame, arguments.frame_id, arguments.scan
    )
    choice, volume = CameraChoice(IntrinsicsOptions.pick(values)), Volume(Fusion.pick(values))
    out.parent.mkdir(parents=True, exist_ok=True)
    stream = DepthStream(DepthEstimator.from_settings(values))
    poses, total, anchored = [], 0, 0
    for entry in tqdm(recording.source.entries, "fusing", recording.source.length, disable=None):
        total += 1
        try:
            picture = entry.load()
        except AcanetError as error:
            tqdm.write(f"skipped {entry.name}: {error}", sys.stderr)
            continue
        if is_body_frame(picture.frame_id) and not arguments.frame_id:
            raise AcanetError(
                f"the images' frame {picture.frame_id} looks like a body frame; "
                "name the camera's optical frame (z forward, y down) with --frame-id"
            )
        if (pose := recording.world_from_camera(picture)) is None:
            continue
        height, width = picture.rgb.shape[:2]
        try:
            camera = choice.camera(width, height, picture.calibration, picture.topic)
        except UncalibratedError as error:
            raise AcanetError(f"{error}; give --camera FILE or --hfov DEGREES") from error
        result = stream(picture.rgb, camera, picture.stamp_s, recording.anchors(picture))
        volume.add(metres(result), result.rgb, result.camera, pose)
        poses.append(pose)
        anchored += result.anchors_used > 0
    if not poses:
        raise AcanetError(f"none of the {total} pictures has a pose at its time stamp")
    mesh = volume.save(out)
    print(f"fused {len(poses)} of {total} pictures, {anchored} of them anchored")
    print(f"wrote {out}, {len(mesh.triangles)} triangles")

    from acanet_core.mapping.render import render

    up, forward = -np.mean(poses, 0)[:3, 1], poses[len(poses) // 2][:3, 2]
    write_png(out.with_suffix(".png"), render(mesh, up, forward)[..., ::-1])
    print(f"wrote {out.with_suffix('.png')}")
