# Nav2's costmaps for a robot with wheel odometry and one camera, and no lidar or map. Put these
# sections in place of those in your Nav2 parameters. docs/navigation.md has the steps.
#
# - The scan is read twice. With inf_is_valid, Nav2 turns a clear beam into a point at range_max,
#   which must clear but never mark. A NaN beam does neither.
# - Nothing is cleared within raytrace_min_range, where a low obstacle has passed under the view.
# - The scan lies on the floor, so Nav2's default least height, 0, could drop all of it.
# - After expected_update_rate seconds without a scan, the costmap is stale. From Jazzy on, the
#   controller then stops the robot. On Humble it waits for ever and sends no zero velocity, so
#   the velocity smoother's timeout has to stop the robot.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.22
      update_frequency: 5.0
      publish_frequency: 1.0
      rolling_window: true
      width: 6
      height: 6
      resolution: 0.05
      track_unknown_space: false
      plugins: [acanet_layer, inflation_layer]
      acanet_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1
        min_obstacle_height: -1.0
        max_obstacle_height: 2.0
        observation_sources: acanet_marks acanet_clears
        acanet_marks:
          topic: /acanet/scan
          data_type: LaserScan
          marking: true
          clearing: false
          inf_is_valid: false
          expected_update_rate: 1.0
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          obstacle_min_range: 0.0
          obstacle_max_range: 3.0
        acanet_clears:
          topic: /acanet/scan
          data_type: LaserScan
          marking: false
          clearing: true
          inf_is_valid: true
          expected_update_rate: 1.0
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          raytrace_min_range: 1.0  # Set this to the diagnostics' blind_range, plus 0.1.
          raytrace_max_range: 3.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        cost_scaling_factor: 3.0
        inflation_radius: 0.55

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.22
      update_frequency: 2.0
      publish_frequency: 1.0
      rolling_window: true
      width: 20
      height: 20
      resolution: 0.05
      track_unknown_space: false
      plugins: [acanet_layer, inflation_layer]
      acanet_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1
        min_obstacle_height: -1.0
        max_obstacle_height: 2.0
        observation_sources: acanet_marks acanet_clears
        acanet_marks:
          topic: /acanet/scan
          data_type: LaserScan
          marking: true
          clearing: false
          inf_is_valid: false
          expected_update_rate: 1.0
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          obstacle_min_range: 0.0
          obstacle_max_range: 3.0
        acanet_clears:
          topic: /acanet/scan
          data_type: LaserScan
          marking: false
          clearing: true
          inf_is_valid: true
          expected_update_rate: 1.0
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          raytrace_min_range: 1.0  # Set this to the diagnostics' blind_range, plus 0.1.
          raytrace_max_range: 3.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        cost_scaling_factor: 3.0
        inflation_radius: 0.55

velocity_smoother:
  ros__parameters:
    velocity_timeout: 0.5
