# The shipped model's last stage. Its rendered rooms have thin legs, cables and people, and
# pseudo-labelled photographs keep it from forgetting other rooms. It takes start_from=...,
# distillation.photos=... and distillation.teachers=[...].
extends: dinov2_small_near.yaml
data:
  taught_share: 0.15
  sources:
    nyu: {share: 0.44}
    nyu_video: {share: 0.04}
    near: {share: 0.2}
    rooms: {share: 0.32}
distillation:
  count: 1200
  folders: {normal: 60.0, wide: 72.0, wider: 80.0}  # A guess at each one's field of view
schedule:
  steps: 2250
  anneal_share: 0.333
seed: 21
