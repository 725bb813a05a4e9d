"""Unpacking a zip, within limits and within its folder."""

import errno
import io
import lzma
import shutil
import zlib
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile

from gagan.errors import InputError
from gagan.files import leaves_folder
from gagan.progress import progress

MAX_UNPACKED_BYTES = 20 * 2**30
MAX_MEMBERS = 1_000_000
MAX_INDEX_BYTES, INDEX_ENTRY = 400 * MAX_MEMBERS, b"PK\x01\x02"


class _Archive(io.FileIO):
    """ZipFile reads the index in one piece, and would spend a kilobyte on each entry before it is counted."""

    def read(self, size: int | None = -1) -> bytes:
        content = super().read(min(size, MAX_INDEX_BYTES) if size else size)
        if len(content) == MAX_INDEX_BYTES or content.count(INDEX_ENTRY) > MAX_MEMBERS:
            raise _past_limit(Path(str(self.name)))
        return content


def _past_limit(archive: Path) -> InputError:
    return InputError(
        f"{archive.name} is past the limit of {MAX_UNPACKED_BYTES >> 30} GiB unpacked or "
        f"{MAX_MEMBERS:,} files: unpack it yourself, and give the folder."
    )


def unpack(archive: Path, folder: Path) -> None:
    try:
        with _Archive(archive) as file, ZipFile(file) as opened:
            members = [member for member in opened.infolist() if not member.is_dir()]
            size = sum(member.file_size for member in members)  # No member is read past the size it declares.
            if size > MAX_UNPACKED_BYTES:
                raise _past_limit(archive)
            folder.mkdir(parents=True)
            if size > shutil.disk_usage(folder).free:
                raise InputError(f"There is no room on the disk for the {size >> 20} MiB in {archive.name}.")
            for member in members:
                name = PureWindowsPath(member.filename)
                if leaves_folder(name):
                    raise InputError(
                        f"{archive.name} has the member {member.filename!r}, outside its folder."
                    )
                member.filename = name.as_posix()
            for member in progress(members, "Unpacking"):
                opened.extract(member, folder)
    except (
        BadZipFile,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        RuntimeError,
        UnicodeDecodeError,
        OSError,
    ) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # The disk's own fault.
            raise
        raise InputError(f"{archive.name} is damaged, has a password, or is not a zip.") from None
