# The shipped model, tuned to your own camera and building. The last fifth is held out.
start_from: default
data:
  held_out: 0.2
augmentation:
  aspects: []
  tokens: [190, 400]
  final_tokens: [340, 420]
  zoom_share: 0.15
  max_zoom: 1.3
  # Without views from nearer, a short recording teaches its own distances as every room's.
  near_share: 0.75
  max_approach: 0.8
  widen_share: 0.0
  wide_roll_deg: 10.0
schedule:
  steps: 300
  warmup_steps: 10
  anneal_share: 0.6
  head_rate: 2.0e-4
  backbone_rate: 2.0e-5
  average_decay: 0.97
  validate_every: 100
  checkpoint_every: 50
