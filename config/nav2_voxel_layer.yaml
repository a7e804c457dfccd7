# Merge into your Nav2 parameters. The camera has a layer of its own, combined by maximum, so its
# rays clear only its own marks and never the lidar's.
#
# A dead, frozen or covered camera makes the costmap stale. From Jazzy on, the controller then
# stops the robot and fails, after its costmap_update_timeout. On Humble it waits for ever and sends
# no zero velocity, so the robot keeps its last command: there, run Nav2's velocity_smoother, whose
# velocity_timeout stops it, or give the base's driver a command timeout.
local_costmap:
  local_costmap:
    ros__parameters:
      # The first and last are those of Nav2's stock local costmap. Keep the names that yours has.
      plugins: [voxel_layer, acanet_layer, inflation_layer]
      acanet_layer:
        plugin: nav2_costmap_2d::VoxelLayer
        combination_method: 1  # Maximum
        origin_z: 0.0
        z_resolution: 0.1
        z_voxels: 16
        max_obstacle_height: 1.6
        mark_threshold: 0
        observation_sources: acanet_marks acanet_clears
        acanet_marks:
          topic: /acanet/points
          data_type: PointCloud2
          marking: true
          clearing: false
          # Seconds without a cloud before the costmap is stale. With Nav2's default of 0, a dead
          # or covered camera goes unnoticed.
          expected_update_rate: 1.0
          # Depth that is 15% short lifts the floor by 15% of the camera's height. Stay above that.
          min_obstacle_height: 0.2
          max_obstacle_height: 1.6
          obstacle_min_range: 0.0
          obstacle_max_range: 2.5
        # Heights filter a source before it clears, and it is the floor's points that clear best.
        acanet_clears:
          topic: /acanet/points
          data_type: PointCloud2
          marking: false
          clearing: true
          expected_update_rate: 1.0
          min_obstacle_height: -1.0
          max_obstacle_height: 3.0
          raytrace_min_range: 0.0
          raytrace_max_range: 3.0
