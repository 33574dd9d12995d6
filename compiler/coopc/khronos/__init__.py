"""What Khronos specifies: the SPIR-V grammar, and what Vulkan asks for each capability."""
