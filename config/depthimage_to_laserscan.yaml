# A planar scan from the depth image of a level camera. docs/slam.md has the command.
/**/depthimage_to_laserscan:
  ros__parameters:
    output_frame: camera_link  # The camera's body frame, x forward, and not its optical frame
    scan_height: 20  # Rows about the horizon; several, because unreliable pixels leave gaps
    scan_time: 0.1
    range_min: 0.2
    range_max: 5.0
