# Nav2's lifecycle manager, for a depth node launched with autostart:=false:
#   ros2 run nav2_lifecycle_manager lifecycle_manager --ros-args \
#     -r __node:=acanet_manager --params-file lifecycle_manager.yaml
/**/acanet_manager:
  ros__parameters:
    node_names: [acanet]
    autostart: true
    bond_timeout: 0.0  # The node keeps no bond; watch /diagnostics instead.
