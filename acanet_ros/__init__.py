"""ROS 2 nodes around `acanet_core`."""
