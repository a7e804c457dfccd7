# The paper's head, losses and crops on a frozen DINOv2-Small, which a CPU trains in half an hour.
extends: paper_resnet50.yaml
model:
  architecture: {backbone: vit_small_patch14_dinov2.lvd142m, width: 256}
  view:  # 224x168
    patch_px: 14
    max_focal_px: 181.6
    tokens: {fast: 192, balanced: 192, best: 192}
augmentation:
  crop_px: [210, 154]
schedule:
  epochs: 6
  batch: 4
  optimiser: adamw
  warmup_steps: 60
  head_rate: 1.0e-3
  head_bias_gain: 1.0
  frozen_stages: 12
  weight_decay: 0.02
  validate_every: 2000
