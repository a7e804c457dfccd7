"""acanet reconstruct"""

import argparse
import sys
from collections import Counter

import numpy as np
from tqdm import tqdm

from acanet_core.errors import AcanetError, UncalibratedError
from acanet_core.estimator import DepthEstimator
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.camera_choice import CameraChoice
from acanet_core.geometry.floor import FloorPlane
from acanet_core.geometry.poses import Pose
from acanet_core.geometry.robot_floor import robot_floor
from acanet_core.geometry.rotation import chosen_rotation
from acanet_core.io.camera_image import CameraImage, LazyImage
from acanet_core.io.lost_frames import frames_lost_by
from acanet_core.io.mask import read_mask
from acanet_core.io.output_folder import make_writable, refuse_to_replace
from acanet_core.io.recordings import Recording, open_recording
from acanet_core.mapping.volume import Volume
from acanet_core.outputs.depth_images import metres
from acanet_core.outputs.writing import write_png
from acanet_core.settings import Fusion, IntrinsicsOptions, Mount, Robot
from acanet_core.stream import DepthStream

MOST_REASONS = 5  # A cause may hold a number, and so differ from image to image.


class Reconstruction:
    def __init__(self, recording: Recording, arguments: argparse.Namespace) -> None:
        values, self.recording = vars(arguments), recording
        self.choice, self.mount = CameraChoice(IntrinsicsOptions.pick(values)), Mount.pick(values)
        self.robot = Robot.pick(values)
        self.mask = read_mask(self.robot.mask)
        self.volume = Volume(Fusion.pick(values))
        self.stream = DepthStream(DepthEstimator.from_settings(values))
        self.upright_poses: list[Pose] = []
        self.total = self.anchored = self.failed = 0
        self.not_fused: Counter[str] = Counter()
        self.not_anchored: Counter[str] = Counter()
        self.no_floor: Counter[str] = Counter()
        self.sources: Counter[str] = Counter()
        self.mount_fault = ""
        self._stamp_s: float | None = None

    def add(self, entry: LazyImage) -> None:
        try:
            image = entry.load()
        except AcanetError as error:
            self._fail(entry, error)
            return
        previous_s, self._stamp_s = self._stamp_s, image.stamp_s
        if (pose := self.recording.world_from_camera(image)) is None:
            self.not_fused["there is no pose at the image's stamp"] += 1
        elif image.stamp_s == previous_s:
            self.not_fused["the image repeats the stamp of the one before"] += 1
        else:
            try:
                self._fuse(image, pose)
            except AcanetError as error:
                if self.upright_poses:
                    self._fail(entry, error)
                    return
                if isinstance(error, UncalibratedError):
                    raise AcanetError(f"{error}; give --camera FILE or --hfov DEGREES") from error
                raise
        self.total += 1

    def _fail(self, entry: LazyImage, error: AcanetError) -> None:
        self.failed += frames_lost_by(error)
        self.total += frames_lost_by(error)
        tqdm.write(f"skipped {entry.name}: {error}", sys.stderr)

    def _fuse(self, image: CameraImage, pose: Pose) -> None:
        camera = image.camera(self.choice)
        rotation = chosen_rotation(self.mount, self.recording.up(image))
        try:
            anchors, refusal = self.recording.anchors(image), ""
        except AcanetError as error:
            anchors, refusal = None, str(error)
        if anchors is not None:
            anchors = anchors - np.array(camera.offset_m, np.float32)
        result = self.stream(
            image.rgb,
            camera,
            image.stamp_s,
            anchors,
            rotation=rotation,
            pose=pose @ camera.frame_from_camera,
            floor=self._floor(image, camera, rotation),
            mask=self.mask,
        )
        self.sources.update(result.sources or ["the network alone"])
        self.mount_fault = result.mount_fault or self.mount_fault
        self.volume.add(metres(result), result.rgb, result.camera, pose)
        self.upright_poses.append(pose @ _image_from_upright(rotation))
        if result.anchors_used:
            self.anchored += 1
        elif refusal or anchors is not None:
            self.not_anchored[refusal or result.anchors_refused] += 1

    def _floor(self, image: CameraImage, camera: Camera, rotation_deg: int) -> FloorPlane | None:
        try:
            found = robot_floor(self.robot, camera, rotation_deg, *self.recording.frames(image))
        except AcanetError as error:
            self.no_floor[str(error)] += 1
            return None
        return found.plane if found else None

    def reasons(self) -> list[str]:
        missed = {
            "fused": self.not_fused,
            "anchored": self.not_anchored,
            "measured by the floor": self.no_floor,
        }
        return [f"check the camera's mount: {self.mount_fault}"] * bool(self.mount_fault) + [
            f"{count} of {self.total} images were not {verb}: {cause}"
            for verb, causes in missed.items()
            for cause, count in causes.most_common(MOST_REASONS)
        ]


def _image_from_upright(rotation_deg: int) -> Pose:
    pose, angle = np.eye(4), np.radians(rotation_deg)
    pose[:2, :2] = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    return pose


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out
    if out.suffix.lower() != ".ply" or out.is_dir():
        raise AcanetError(f"--out must name a .ply file, not {out}")
    overview = out.with_suffix(".png")
    if not arguments.overwrite:
        refuse_to_replace([file for file in (out, overview) if file.exists()])
    recording = open_recording(
        arguments.input, arguments.topic, arguments.world_frame, arguments.frame_id, arguments.scan
    )
    work = Reconstruction(recording, arguments)
    make_writable(out.parent)
    for note in recording.notes:
        print(note, file=sys.stderr)
    for entry in tqdm(recording.source.entries, "fusing", recording.source.length, disable=None):
        work.add(entry)
    for reason in work.reasons():
        print(reason, file=sys.stderr)
    if not (poses := work.upright_poses):
        raise AcanetError(
            f"none of the {work.total} images can be read and has a pose at its stamp"
        )
    mesh = work.volume.save(out)
    print(f"fused {len(poses)} of {work.total} images, {work.anchored} of them anchored")
    sources = (f"{source} in {count}" for source, count in work.sources.most_common())
    print(f"sources of scale: {', '.join(sources)}")
    print(f"wrote {out}, {len(mesh.triangles)} triangles")

    from acanet_core.mapping.render import render

    up, forward = -np.mean(poses, 0)[:3, 1], poses[len(poses) // 2][:3, 2]
    write_png(overview, render(mesh, up, forward)[..., ::-1])
    print(f"wrote {overview}")
    if work.failed:
        raise AcanetError(f"{work.failed} of {work.total} images failed, and the mesh lacks them")
