"""Training. This folder is installed as `acanet_training`, so its imports are relative."""
