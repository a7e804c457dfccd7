# octomap_server on the depth node's cloud. docs/slam.md has the command.
/**/octomap_server:
  ros__parameters:
    frame_id: odom
    base_frame_id: base_link
    resolution: 0.1
    sensor_model.max_range: 3.0  # Farther points clear space up to here, and mark nothing.
    # Below the default of 0.7, so that stray points are outvoted sooner.
    sensor_model.hit: 0.6
    sensor_model.miss: 0.4
    occupancy_min_z: 0.2  # Leaves the floor out of the projected map
