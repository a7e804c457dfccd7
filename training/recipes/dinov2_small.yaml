# The shipped model. Settings that are left out keep the defaults of training/recipe.py.
model:
  bins: {near_m: 0.2, far_m: 10.0, count: 80}
data:
  train: [train.txt, train_video.txt]
  validation: val.txt
  border_px: 8  # NYU's white frame
schedule:
  steps: 5000
  anneal_steps: 1300
  backbone_rate: 3.0e-5
  frozen_stages: 4
  average_decay: 0.997
  validate_every: 900
  checkpoint_every: 100
