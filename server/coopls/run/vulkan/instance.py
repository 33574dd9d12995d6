"""The process's one Vulkan instance, and what the validation layer says to it."""

import re
from functools import cache
from typing import Any

from coopls.run.vulkan.api import Handle, doing, ffi, vk

API_VERSION = (1, 3)  # the first to take SPIR-V 1.6

_DEBUG_UTILS = "VK_EXT_debug_utils"
# The layer asks for VK_EXT_shader_float8, though VK_NV_cooperative_vector defines the same two enumerants.
_FALSE_ALARM = re.compile(r"(?s)VUID-VkConvertCooperativeVectorMatrixInfoNV-\w+Type-parameter: .*VK_EXT_shader_float8")
_messages: list[str] = []


@cache
def instance() -> Handle:
    """Layers are the loader's business: `VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation` turns validation on."""
    with doing("start Vulkan"):
        application = vk.VkApplicationInfo(pApplicationName="coopls", apiVersion=vk.VK_MAKE_VERSION(*API_VERSION, 0))
        info = vk.VkInstanceCreateInfo(pApplicationInfo=application, ppEnabledExtensionNames=[_DEBUG_UTILS])
        handle = vk.vkCreateInstance(info, None)
        messenger = vk.VkDebugUtilsMessengerCreateInfoEXT(
            messageSeverity=vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
            | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            messageType=vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
            pfnUserCallback=_receive,
        )
        vk.vkGetInstanceProcAddr(handle, "vkCreateDebugUtilsMessengerEXT")(handle, messenger, None)
    return handle


def take_messages() -> list[str]:
    """Those since the last call, each once."""
    messages = list(dict.fromkeys(_messages))
    _messages.clear()
    return messages


def _receive(severity: int, kinds: int, data: Any, user_data: Any) -> bool:
    name = "" if data.pMessageIdName == ffi.NULL else f"{ffi.string(data.pMessageIdName).decode()}: "
    message = name + ffi.string(data.pMessage).decode(errors="replace")
    if not _FALSE_ALARM.match(message):
        _messages.append(message)
    return False
