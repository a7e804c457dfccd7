# The shipped model. Settings that are left out keep the defaults of training/recipe.py.
model:
  bins: {near_m: 0.2, far_m: 10.0, count: 80}
data:
  train: [train.txt, train_video.txt]
  validation: val.txt
  border_px: 8  # NYU's white frame
schedule:
  steps: 6800
  anneal_steps: 2200
  backbone_rate: 2.5e-5
  frozen_stages: 3
  average_decay: 0.998
  validate_every: 500
  checkpoint_every: 100
