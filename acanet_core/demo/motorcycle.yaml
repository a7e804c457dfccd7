image_width: 741
image_height: 500
camera_name: motorcycle
camera_matrix:
  rows: 3
  cols: 3
  data: [994.978, 0.0, 311.193, 0.0, 994.978, 254.877, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.0, 0.0, 0.0, 0.0, 0.0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
projection_matrix:
  rows: 3
  cols: 4
  data: [994.978, 0.0, 311.193, 0.0, 0.0, 994.978, 254.877, 0.0, 0.0, 0.0, 1.0, 0.0]
