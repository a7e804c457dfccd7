# The shipped model. Settings that are left out keep the defaults of training/recipe.py.
data:
  train: [train.txt, train_video.txt]
  validation: val.txt
  border_px: 8  # NYU's white frame
schedule:
  steps: 2800
  anneal_steps: 700
