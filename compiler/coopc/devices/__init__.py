"""What Vulkan devices offer."""
