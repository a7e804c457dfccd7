"""Images, videos, bags, trajectories and meshes, as files and messages."""
