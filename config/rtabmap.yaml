# RTAB-Map as if the depth node were an RGB-D camera. docs/slam.md has the commands.
/**/rtabmap:
  ros__parameters:
    frame_id: base_link
    odom_frame_id: odom  # Odometry from TF: the wheels', or rgbd_odometry's below
    subscribe_rgb: true
    subscribe_depth: true
    approx_sync: false  # Colour, depth and calibration carry one stamp.
    qos_image: 1  # Reliable
    qos_camera_info: 1
    # RTAB-Map's own parameters are strings. Depth errors grow with range.
    Grid/RangeMax: "3.0"
    Vis/MaxDepth: "4.0"
/**/rgbd_odometry:
  ros__parameters:
    frame_id: base_link
    approx_sync: false
    qos: 1
    Vis/MaxDepth: "4.0"
