# ACANet as published. The network is given no intrinsics, so it holds for NYU's camera alone.
model:
  architecture:
    backbone: resnet50.tv_in1k  # Where torchvision's weights cannot be had: resnet50.a1_in1k
    width: 512
    decoder_width: 0
    camera_aware: false
  bins: {near_m: 0.6, far_m: 10.0, count: 80, fractional: false}
  view:  # 320x240, at a stride of 8
    patch_px: 8
    max_focal_px: 259.43
    tokens: {fast: 1200, balanced: 1200, best: 1200}
data:
  protocol: paper
augmentation:
  crop_px: [304, 224]
  colour: 0.35
  blur_share: 0.0
  noise_share: 0.0
  grey_share: 0.0
loss:
  attention_from: 0.8  # The last 10 epochs
  attention_sharpness: 1.0
  scale_invariant: 0.0
schedule:
  epochs: 50
  batch: 8
  optimiser: sgd
  warmup_steps: 0
  anneal_share: 1.0
  anneal_power: 0.9
  backbone_rate: 2.0e-4
  head_rate: 2.0e-3
  head_bias_gain: 2.0
  stage_decay: 1.0
  frozen_stages: 0
  weight_decay: 5.0e-4
  max_gradient: 0.0
  average_decay: 0.0
