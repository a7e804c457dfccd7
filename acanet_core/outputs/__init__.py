"""Results as the images, clouds and files that people and other programs take."""
