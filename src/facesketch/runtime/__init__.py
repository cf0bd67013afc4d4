"""What any part may need of the machine: files, progress, settings, devices and compiled loops."""
