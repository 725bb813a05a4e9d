"""Unpacking a zip, within limits and within its folder."""

import errno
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


def unpack(archive: Path, folder: Path) -> None:
    try:
        with ZipFile(archive) as opened:
            members = [member for member in opened.infolist() if not member.is_dir()]
            size = sum(member.file_size for member in members)  # No member is read past the size it declares.
            if size > MAX_UNPACKED_BYTES or len(members) > MAX_MEMBERS:
                raise InputError(
                    f"{archive.name} is past the limit of {MAX_UNPACKED_BYTES >> 30} GiB unpacked or "
                    f"{MAX_MEMBERS:,} files: unpack it yourself, and give the folder."
                )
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
