"""The light that reaches a camera: soft shadows, ambient occlusion and the floor's reflection."""

from dataclasses import dataclass

import cv2
import numpy as np

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.poses import Pose

from .lens import pixel_rays
from .room import LIGHTS
from .scene import Hits, Scene, dot
from .shapes import Floats
from .shell import FLOOR_PART
from .texturing import Texturing

LIFT_M = 1e-3  # Rays start this far off a surface, so as not to meet it again.
OCCLUSION_M = 0.7  # Nearer surfaces darken the ambient light.
LIGHT_RADIUS_M = 0.2
SHADING_BLUR_PX = 1.3
REFLECTED_FOOTPRINT_M, REFLECTED_LIGHT = 0.05, 0.8


@dataclass(frozen=True)
class Effort:
    """Scales are of the image's width and height."""

    surface_scale: float  # Of textures and edges
    shading_scale: float  # Of shadows and reflections
    samples_per_light: int


FINE, DRAFT = Effort(1.5, 0.5, 3), Effort(1, 0.25, 2)


class Renderer:
    def __init__(self, scene: Scene, effort: Effort = FINE) -> None:
        self.scene, self._room, self._effort = scene, scene.room, effort
        self._texturing = Texturing(scene)
        glows = np.array([part.glow for part in scene.room.parts], np.float32)
        self._glows = glows[scene.triangle_parts]
        self._is_floor = scene.triangle_parts == FLOOR_PART

    def radiance(self, camera: Camera, world_from_camera: Pose, rng: np.random.Generator) -> Floats:
        """(H, W, 3), linear, in no particular unit."""
        _, rays, hits = self._look(camera, world_from_camera, self._effort.shading_scale)
        coarse = *self._visibility(hits, rng), self._reflection(rays, hits, rng)
        fine, rays, hits = self._look(camera, world_from_camera, self._effort.surface_scale)
        openness, lit, reflection = (
            cv2.resize(cv2.GaussianBlur(each, (0, 0), SHADING_BLUR_PX), (fine.width, fine.height))
            for each in coarse
        )
        cosines = -dot(hits.normals, rays) / np.sqrt(dot(rays, rays))
        albedo = self._texturing.albedo(hits, hits.reach / fine.fx / np.sqrt(cosines + 0.02))
        image = albedo * self._light(hits, openness, lit)[..., None]
        floor, on_floor = self._room.floor, self._is_floor.take(hits.triangles)
        fresnel = floor.gloss * (floor.head_on + np.square(np.square(1 - cosines))) * on_floor
        image += fresnel[..., None] * (reflection - 0.5 * image)
        image = cv2.resize(image, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
        return image * self._room.light_colour.astype(np.float32)

    def _look(self, camera: Camera, pose: Pose, scale: float) -> tuple[Camera, Floats, Hits]:
        camera = camera.resized(*(max(1, round(n * scale)) for n in (camera.width, camera.height)))
        rays = pixel_rays(camera, pose)
        hits = self.scene.cast(pose[:3, 3], rays)
        hits.points_m[...] += LIFT_M * hits.normals
        return camera, rays, hits

    def _visibility(self, hits: Hits, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """How open each point is, (h, w), and how much of each light it sees, (h, w, LIGHTS)."""
        shape, samples = hits.points_m.shape, self._effort.samples_per_light
        openness, lit = np.zeros(shape[:2], np.float32), np.zeros((*shape[:2], LIGHTS), np.float32)
        for light in list(range(LIGHTS)) * samples:
            anyhow = rng.standard_normal(shape, np.float32)
            around = hits.normals + anyhow / np.sqrt(dot(anyhow, anyhow))[..., None]
            free_m = self.scene.reach(hits.points_m, around) * np.sqrt(dot(around, around))
            openness += np.minimum(free_m / OCCLUSION_M, 1)
            spread_m = rng.uniform(-LIGHT_RADIUS_M, LIGHT_RADIUS_M, shape).astype(np.float32)
            lit[..., light] += self.scene.sees(hits.points_m, self._room.lights_m[light] + spread_m)
        return openness / (LIGHTS * samples), lit / samples

    def _reflection(self, rays: Floats, hits: Hits, rng: np.random.Generator) -> Floats:
        """What each point would mirror if it were floor."""
        scatter = self._room.floor.roughness_rad * rng.standard_normal(rays.shape, np.float32)
        far = self.scene.cast(hits.points_m, (rays * (1, 1, -1) + scatter).astype(np.float32))
        light = REFLECTED_LIGHT + self._glows.take(far.triangles)
        return self._texturing.albedo(far, REFLECTED_FOOTPRINT_M) * light[..., None]

    def _light(self, hits: Hits, openness: Floats, lit: Floats) -> Floats:
        from_above = 0.85 + 0.15 * hits.normals[..., 2]
        light = self._room.ambient * (0.12 + openness * np.sqrt(openness)) * from_above
        for index, source_m in enumerate(self._room.lights_m):
            to_light_m = source_m - hits.points_m
            squared = dot(to_light_m, to_light_m)
            cosines = np.maximum(dot(hits.normals, to_light_m), 0) / np.sqrt(squared)
            light += lit[..., index] * cosines * 1.6 / (2 + squared)
        return light + self._glows.take(hits.triangles)
