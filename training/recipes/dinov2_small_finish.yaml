# The shipped model's second run: from the first run's weights (start_from=...), on NYU's labelled
# frames alone, at full resolution, with gentler changes of camera.
extends: dinov2_small.yaml
start_from: default
augmentation:
  tokens: [330, 420]
  final_tokens: [330, 420]
  aspects: [1.333, 1.333, 1.333, 1.333, 1.333, 1.333, 1.333, 1.333, 1.778, 0.75]
  zoom_share: 0.12
  near_share: 0.08
  widen_share: 0.04
  wide_roll_share: 0.2
  blur_share: 0.08
  noise_share: 0.06
  grey_share: 0.03
schedule:
  steps: 800
  warmup_steps: 30
  anneal_share: 0.8
  head_rate: 4.0e-4
  backbone_rate: 3.0e-5
  average_decay: 0.995
  validate_every: 400
seed: 1
