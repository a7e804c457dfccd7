"""What the launch files share. `ros2 launch` may run outside the virtual environment."""
