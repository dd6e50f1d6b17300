"""Features that the user already has, as npy, npz or HDF5. Nothing in them is unpickled."""

import math
import threading
import tokenize
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from mmground.errors import VideoError
from mmground.io.locate import without_extension

#: The most numbers in one array: 2 GB as float32, or 36 hours of 4096-d features a second.
MAX_VALUES = 2**29
#: The squares of larger values add up to infinity in float32.
_HUGE = 1e16
# A npy header is a literal, and Python 3.11 can fail when two threads parse those at once.
_ONE_HEADER_AT_A_TIME = threading.Lock()
_DAMAGE = (
    OSError,
    ValueError,
    EOFError,
    KeyError,
    RuntimeError,
    SyntaxError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_features(source: str | Path, name: str, key: str | None = None) -> np.ndarray:
    """The (T, D) float32 features of ``name``, which may be read-only.

    Args:
        source: A folder of ``<name>.npz`` or ``<name>.npy`` files, or an HDF5 file in which
            ``name`` is a dataset or a group.
        name: As an annotation file has it. It is also tried without its video extension, and
            without its folders.
        key: The array to take from an npz file or a group; by default the only one, or
            ``features``.
    """
    source = Path(source)
    if source.is_dir():
        path = find_feature_file(source, name)
        if path is None:
            stem = _spellings(name)[-1]
            raise VideoError(f"{source}: no features for {name!r}; add {stem}.npz or {stem}.npy.")
        where = str(path)
    elif source.is_file():
        path, where = None, f"{source}, entry {name!r}"
    else:
        raise VideoError(f"{source}: no such folder or HDF5 file of features.")
    try:
        array = _read_numpy(path, key) if path else _read_hdf5(source, name, key, where)
    except _DAMAGE as error:
        raise VideoError(
            f"{where}: damaged, or not a feature file ({error}). Copy or extract it again."
        ) from error
    with np.errstate(over="ignore"):
        features = np.ascontiguousarray(array.reshape(len(array), -1), dtype=np.float32)
    if not (features.min() > -_HUGE and features.max() < _HUGE):
        bad_rows = np.flatnonzero(~(np.abs(features) < _HUGE).all(axis=1))
        raise VideoError(
            f"{where}: NaN, infinite or huge values in {len(bad_rows)} of {len(features)} rows, "
            f"first in row {bad_rows[0]}. Extract the features again."
        )
    return features


def find_feature_file(folder: str | Path, name: str) -> Path | None:
    """The npz or npy file of ``name``. A name cannot lead out of ``folder``."""
    for spelling in _spellings(name):
        for suffix in (".npz", ".npy"):
            path = Path(folder, spelling + suffix)
            try:
                if path.is_file():
                    return path
            except OSError:  # Too long to be a file's name.
                continue
    return None


def _spellings(name: str) -> list[str]:
    """The names under which the features may be stored, the most exact first."""
    path = PurePosixPath(name.replace("\\", "/"))
    stays_inside = not path.is_absolute() and ".." not in path.parts
    spellings = []
    for place in [path] * stays_inside + [PurePosixPath(path.name)]:
        spellings += [str(place), without_extension(str(place))]
    return list(dict.fromkeys(spellings))


def _choose(keys: Sequence[str], key: str | None, where: object) -> str:
    if key is None and len(keys) == 1:
        return keys[0]
    wanted = key or "features"
    if wanted not in keys:
        raise VideoError(
            f"{where}: holds no array named {wanted!r}, only {list(keys)[:10]}. "
            "Save the features under that name."
        )
    return wanted


def _check_layout(shape: tuple[int, ...], dtype: np.dtype, where: object) -> None:
    """Runs before the values are read, as a small file can claim a huge array."""
    if dtype.kind not in "fiu":
        raise VideoError(f"{where}: holds {dtype} values, not numbers. Save a float array.")
    if shape[:1] == (0,):
        raise VideoError(f"{where}: has no rows. Extract the features again.")
    # Extractors often leave the pooled axes in, as in (T, 1, 1, 1024).
    if len(shape) < 2 or min(shape) < 1 or sum(size > 1 for size in shape[1:]) > 1:
        raise VideoError(f"{where}: has shape {shape}. Save it as (rows, feature width).")
    if math.prod(shape) > MAX_VALUES:
        raise VideoError(f"{where}: has shape {shape}, over the limit of {MAX_VALUES:,} values.")


def _read_numpy(path: Path, key: str | None) -> np.ndarray:
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
        file.seek(0)
        if not is_archive:
            return _read_npy(file, path)
        with zipfile.ZipFile(file) as archive:
            members = {member.removesuffix(".npy"): member for member in archive.namelist()}
            with archive.open(members[_choose(list(members), key, path)]) as member:
                return _read_npy(member, path)


def _read_npy(file: IO[bytes], path: Path) -> np.ndarray:
    npy = np.lib.format
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    with _ONE_HEADER_AT_A_TIME:
        shape, by_columns, dtype = read_header(file)
    _check_layout(shape, dtype, path)
    values = np.frombuffer(file.read(math.prod(shape) * dtype.itemsize), dtype)
    return values.reshape(shape, order="F" if by_columns else "C")


def _read_hdf5(source: Path, name: str, key: str | None, where: str) -> np.ndarray:
    import h5py

    elsewhere = VideoError(f"{where}: points to another file. Store the values in this one.")

    def child(group: Any, path: str) -> Any:
        for part in path.split("/"):
            link = group.get(part, getlink=True) if isinstance(group, h5py.Group) else None
            if link is None:
                return None
            if isinstance(link, h5py.SoftLink):  # It may lead through an external link.
                group = child(file if link.path.startswith("/") else group, link.path.strip("/"))
            elif isinstance(link, h5py.HardLink):
                group = group[part]
            else:
                raise elsewhere
        return group

    with h5py.File(source, "r", locking=False) as file:
        found = (child(file, spelling) for spelling in _spellings(name) if spelling != ".")
        entry = next((entry for entry in found if entry is not None), None)
        if entry is None:
            raise VideoError(f"{source}: no features for {name!r}; add an entry of that name.")
        if isinstance(entry, h5py.Group):
            entry = child(entry, _choose(list(entry), key, where))
        if not isinstance(entry, h5py.Dataset):
            raise VideoError(f"{where}: is not a dataset, or a group with one dataset.")
        if entry.is_virtual or entry.external:
            raise elsewhere
        _check_layout(entry.shape or (), entry.dtype, where)
        return entry[()]
