"""The published data sets that come as one archive: fetched or imported into `COGAN_DATA`."""

import os
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

from cogan_lib.data.downloads import UnavailableError, download
from cogan_lib.data.sources import class_names, open_source
from cogan_lib.files import atomic, data_home, remove_partial_files
from cogan_lib.progress import progress_bar


@dataclass(frozen=True)
class Archive:
    name: str
    suffixes: tuple[str, ...]
    classes: tuple[str, ...] = ()  # empty where any will do
    url: str = ""
    checksum: str | None = None

    @property
    def folder(self) -> Path:
        return data_home() / self.name

    def find(self) -> Path:
        """The archive that was downloaded or imported last."""
        pointer = self.folder / "current.txt"
        if pointer.exists():
            path = self.folder / pointer.read_text(encoding="utf-8")
            if path.exists():
                return path
        raise UnavailableError(f"It hasn't been imported into {self.folder}")

    def download(self) -> Path:
        return self._use(download([self.url], self.checksum, self.folder))

    def import_from(self, source: Path) -> Path:
        """Check a user's archive or folder, then keep a copy. The original is left alone."""
        source = source.expanduser().resolve()
        with open_source(source, self.suffixes) as entries:
            if len(entries) < 2:
                raise ValueError(f"{source} holds no {' or '.join(self.suffixes)} files.")
            found = sorted(set(class_names([entry.name for entry in entries])) - {""})
            if self.classes and found != list(self.classes):
                raise ValueError(
                    f"{source} isn't {self.name}: its classes are {', '.join(found[:10])}, "
                    f"not {', '.join(self.classes)}."
                )
            target = self.folder / (f"{source.name}.zip" if source.is_dir() else source.name)
            changed = max(source.stat().st_mtime_ns, *(entry.changed for entry in entries))
            remove_partial_files(self.folder)
            with atomic(target) as partial:
                if source.is_file():
                    shutil.copyfile(source, partial)
                else:
                    with zipfile.ZipFile(partial, "w") as archive:
                        for entry in progress_bar("Copying", len(entries), iterable=entries):
                            member = zipfile.ZipInfo(f"{source.name}/{entry.name}")  # undated
                            archive.writestr(member, entry.read())
            # With the source's date, importing it again finds the decoding that was already done.
            os.utime(target, ns=(changed, changed))
        return self._use(target)

    def _use(self, path: Path) -> Path:
        with atomic(self.folder / "current.txt") as partial:
            partial.write_text(path.name, encoding="utf-8")
        return path


FLOWERS = Archive(
    "flowers",
    (".jpg", ".jpeg", ".png"),
    ("daisy", "dandelion", "roses", "sunflowers", "tulips"),
    "http://download.tensorflow.org/example_images/flower_photos.tgz",
    "sha256:4c54ace7911aaffe13a365c34f650e71dd5bf1be0a58b464e5a7183e3e595d9c",
)
CELEBA = Archive("celeba", (".jpg", ".jpeg", ".png"))
MODELNET = Archive(
    "modelnet",
    (".off",),
    url="https://modelnet.cs.princeton.edu/ModelNet40.zip",
    checksum="md5:79bcee68fdf02f581938ba15f4cdca51",  # recorded by Mila; Princeton gives none
)
