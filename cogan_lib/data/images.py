"""Pictures in a folder or an archive, as a data set."""

import io
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from cogan_lib.data.cache import load_cached
from cogan_lib.data.dataset import Dataset

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif")
SUFFIXES_WITH_PLUGIN = (".heic", ".heif")  # named in the message if Pillow can't open them
MAX_PIXELS = 80_000_000
MAX_SIZE = 1024


def decode_image(content: bytes, size: int, channels: int = 3, crop: bool = False) -> np.ndarray:
    """One file to channels×size×size, upright and with any transparency shown on white."""
    try:
        image: Image.Image = Image.open(io.BytesIO(content))
    except UnidentifiedImageError:
        raise ValueError("not a picture that Pillow can open") from None
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(f"larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    image.draft("RGB", (size, size))  # a JPEG can be decoded at down to an eighth of its size
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB" if channels == 3 else "L")
    resize = ImageOps.fit if crop else Image.Image.resize
    image = resize(image, (size, size), Image.Resampling.BILINEAR)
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
    suffixes = SUFFIXES + SUFFIXES_WITH_PLUGIN
    return load_cached(path, suffixes, (channels, size, size), decoder, settings=crop)
