"""Hand a dropped model's memory back to the system."""

import ctypes
import gc
import platform
import sys


def release_memory() -> None:
    """Both torch's and glibc's allocators would otherwise keep it for this process."""
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
