"""Pictures in a folder or an archive, as a data set."""

import io
import warnings
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from cogan_lib.data.cache import load_cached
from cogan_lib.data.dataset import Dataset

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".avif", ".webp", ".png"),
    *(".gif", ".bmp", ".tif", ".tiff", ".jp2", ".psd", ".tga", ".pbm", ".pgm", ".ppm", ".pnm"),
)
UNREADABLE = (".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".jxl", ".svg")
# Whatever a file is called, only these decoders see it. Others, such as EPS's, start programs.
FORMATS = (
    "JPEG",
    "PNG",
    "HEIF",
    "AVIF",
    "WEBP",
    "GIF",
    "BMP",
    "TIFF",
    "JPEG2000",
    "PSD",
    "PPM",
    "TGA",
)
MAX_PIXELS = 170_000_000
MAX_SIZE = 1024

register_heif_opener()


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Like a viewer, ignore a colour profile that is broken or doesn't suit the picture."""
    try:
        source = ImageCms.createProfile("LAB") if mode == "LAB" else io.BytesIO(profile)
        target, flags = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOCACHE  # shared by threads
        return ImageCms.buildTransform(source, target, mode, "RGB", flags=flags)
    except ImageCms.PyCMSError:
        return None


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip 16-bit and floating-point grey, not scale it."""
    if image.mode[0] not in "IF":
        return image
    values = np.nan_to_num(np.asarray(image))
    if image.mode == "F":
        white = next((top for top in (2, 256, 65_536) if values.max() < top), values.max() + 1) - 1
    else:
        white = max(int(values.max()), 65_535)
    grey = (values.clip(0, white) * np.float32(255 / white)).round()
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey.astype(np.uint8))


def decode_image(content: bytes, size: int, channels: int = 3, crop: bool = False) -> np.ndarray:
    """One file to channels×size×size, upright and with any transparency shown on white."""
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=FORMATS)
    except UnidentifiedImageError:
        raise ValueError("not a picture that Pillow can open") from None
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    image.draft("RGB", (size, size))  # a JPEG can be decoded at down to an eighth of its size
    ImageOps.exif_transpose(image, in_place=True)
    profile, image = image.info.get("icc_profile") or b"", _eight_bits(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode not in ("RGB", "L", "CMYK", "LAB"):
        image = image.convert("RGB")
    resize = ImageOps.fit if crop else Image.Image.resize
    image = resize(image, (size, size), Image.Resampling.BILINEAR)
    if (profile or image.mode == "LAB") and (transform := _to_srgb(profile, image.mode)):
        image = transform.apply(image)
    image = image.convert("RGB" if channels == 3 else "L")
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)


def load_images(
    path: str | Path, size: int = 64, *, channels: int = 3, crop: bool = False
) -> Dataset:
    """Every picture in a folder, zip or tar, labelled by its folder's name.

    Pictures are stretched to a square, as in MATLAB; `crop=True` takes the central square instead.
    """
    if not 1 <= size <= MAX_SIZE or channels not in (1, 3):
        raise ValueError(f"Need a size of 1 to {MAX_SIZE} and 1 or 3 channels: {size}, {channels}.")
    decoder = partial(decode_image, size=size, channels=channels, crop=crop)
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return load_cached(
            path, SUFFIXES, (channels, size, size), decoder, settings=crop, unreadable=UNREADABLE
        )
