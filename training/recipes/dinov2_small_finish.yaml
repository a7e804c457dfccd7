# The shipped model's second stage. It starts from the first run's weights (start_from=...), and
# takes half its samples from pseudo-labelled photographs (distillation.photos=... and
# distillation.teachers=[...], or another run's data.taught=RUN/pseudo_labels).
extends: dinov2_small.yaml
start_from: default
augmentation:
  final_tokens: [180, 440]
  zoom_share: 0.25
  near_share: 0.35
  max_approach: 0.85
  orbit_deg: 24.0
  widen_share: 0.12
loss:
  gradient: 60.0
schedule:
  steps: 3400
  anneal_share: 0.44
  head_rate: 5.0e-4
  backbone_rate: 5.0e-5
  validate_every: 750
seed: 1
