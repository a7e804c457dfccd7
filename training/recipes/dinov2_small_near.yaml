# Continues a model on near things and low views. --data is the folder that holds the sources;
# `python -m acanet_training.rooms views` renders rooms/.
extends: dinov2_small_finish.yaml
data:
  border_px: 0
  held_out: 0.1  # Of the places of near and rooms. NYU has its own val.txt.
  sources:
    nyu: {path: nyu/train.txt, share: 0.54, border_px: 8}
    nyu_video: {path: nyu/train_video.txt, share: 0.05, border_px: 8}
    near: {path: near/places.txt, share: 0.17}
    rooms: {path: rooms/places.txt, share: 0.24}
augmentation:
  near_share: 0.25
schedule:
  steps: 6000
  validate_every: 1500
seed: 11
