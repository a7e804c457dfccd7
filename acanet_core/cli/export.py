"""acanet export"""

import argparse

from acanet_core.demo.scene import load_demo
from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.camera_choice import CameraChoice, preview_camera
from acanet_core.geometry.sampling import pinhole_of, sampling_map
from acanet_core.settings import Engine, IntrinsicsOptions
from acanet_core.weights.model_file import ModelFile


def run(arguments: argparse.Namespace) -> None:
    if arguments.out.suffix.lower() != ".onnx":
        raise AcanetError(f"--out must name an .onnx file, not {arguments.out}")
    engine, choice = (
        Engine.pick(vars(arguments)),
        CameraChoice(IntrinsicsOptions.pick(vars(arguments))),
    )
    model, fixed_lens = ModelFile.open(engine.model), choice.is_given
    size = arguments.size or (640, 480)
    if choice.file and choice.file.width and not arguments.size:
        calibrated = Camera.from_calibration(choice.file)
        size = calibrated.width, calibrated.height
    camera = choice.camera(size[0], size[1], None) if fixed_lens else preview_camera(*size)
    convention = model.spec.view
    view = convention.view(pinhole_of(camera), getattr(convention.tokens, engine.quality))

    from acanet_core.weights.networks import load_network
    from acanet_core.weights.onnx_export import export_onnx

    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    network, soft = load_network(model)[0], engine.decode == "soft"
    demo = load_demo()
    sample = sampling_map(demo.camera, demo.camera.resized(view.width, view.height)).apply(demo.rgb)
    difference = export_onnx(arguments.out, network, view, soft, fixed_lens, sample)
    print(f"wrote {arguments.out}; ONNX Runtime is within {difference:.1e} of PyTorch")
    print(f"image: (1, 3, {view.height}, {view.width}) float32 RGB, 0 to 255, undistorted")
    if not fixed_lens:
        print(
            f"rays: {(1, *convention.rays(view).shape)} float32; --camera or --hfov builds them in"
        )
