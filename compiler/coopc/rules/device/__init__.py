"""What one device lacks. Each message goes on from the name of the device."""
