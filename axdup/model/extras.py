"""Optional libraries, and the extras that install them."""

from importlib.util import find_spec

from axdup.model.errors import AxdupError

_MODULES = {
    "similar": ("cv2", "threadpoolctl"),
    "heic": ("pillow_heif",),
    "jxl": ("imagecodecs",),
    "raw": ("rawpy",),
    "video": ("av",),
    "dask": ("distributed",),
}


def is_installed(extra: str) -> bool:
    return all(map(_can_be_imported, _MODULES[extra]))


def _can_be_imported(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except (KeyError, ValueError):  # another thread is importing it, and cv2 then swaps itself out
        return True


def advice(extra: str) -> str:
    return f"needs the {extra} extra: pip install 'axdup[{extra}]'"


def require(extra: str, feature: str) -> None:
    if not is_installed(extra):
        raise AxdupError(f"{feature} {advice(extra)}")


def decoders() -> str:
    """A file that could not be decoded is tried again when this changes."""
    return " ".join(["3", *filter(is_installed, ("heic", "jxl", "raw"))])
