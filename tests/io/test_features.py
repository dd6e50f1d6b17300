import contextlib
import io

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmground.errors import VideoError
from mmground.io.features import read_features

ROWS = np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize(
    "stored",
    [ROWS, np.float16(ROWS), ROWS.astype(">i4"), np.asfortranarray(ROWS), ROWS[:, None, None]],
)
def test_every_way_to_store_them_gives_the_same_rows(tmp_path, stored):
    np.save(tmp_path / "a.npy", stored)
    np.savez(tmp_path / "b.npz", anything=stored)
    np.savez_compressed(tmp_path / "c.npz", times=np.arange(4), features=stored)
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file["d"] = file["e/c3d_features"] = stored
        file["f"] = h5py.SoftLink("/e")
    for source, names in ((tmp_path, "abc"), (tmp_path / "all.h5", "def")):
        for name in names:
            np.testing.assert_array_equal(
                read_features(source, name), np.float32(ROWS), strict=True
            )


def test_a_key_chooses_among_arrays(tmp_path):
    np.savez(tmp_path / "a.npz", first=ROWS, second=-ROWS)
    assert read_features(tmp_path, "a", key="second")[0, 1] == -1
    with pytest.raises(VideoError, match="'first', 'second'"):
        read_features(tmp_path, "a")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("x_60.0_210.0", 1),
        ("x_60.0_210.0.MP4", 1),
        ("videos/x_60.0_210.0.avi", 1),
        ("day2/x_60.0_210.0.mp4", 2),
        ("day2\\x_60.0_210.0", 2),
        ("/old/machine/x_60.0_210.0.mp4", 1),
    ],
)
def test_names_as_annotations_have_them(tmp_path, name, value):
    (tmp_path / "day2").mkdir()
    with h5py.File(tmp_path / "all.h5", "w") as file:
        for stored, factor in (("x_60.0_210.0", 1), ("day2/x_60.0_210.0", 2)):
            np.save(tmp_path / f"{stored}.npy", ROWS * factor)
            file[stored] = ROWS * factor
    assert read_features(tmp_path, name)[0, 1] == value
    assert read_features(tmp_path / "all.h5", name)[0, 1] == value


def test_a_name_cannot_leave_the_folder(tmp_path):
    np.save(tmp_path / "outside.npy", ROWS)
    (tmp_path / "features").mkdir()
    h5py.File(tmp_path / "none.h5", "w").close()
    outside = tmp_path / "outside"
    for name in ("../outside", str(outside), outside.as_uri(), "", "..", "a\0b", "a" * 5000):
        for source in ("features", "none.h5"):
            with pytest.raises(VideoError, match="no features for"):
                read_features(tmp_path / source, name)


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (np.where(ROWS == 7, np.nan, ROWS), "NaN.*first in row 2"),
        (ROWS * 1e300, "infinite"),
        (np.zeros((0, 3)), "no rows"),
        (np.zeros(5), "shape"),
        (np.zeros((5, 0)), "shape"),
        (np.zeros((5, 2, 3)), "shape"),
        (np.array([["a"]]), "not numbers"),
        (np.array([[{"pickled": 1}]]), "not numbers"),
    ],
)
def test_unusable_arrays(tmp_path, stored, cause):
    np.savez(tmp_path / "a.npz", features=stored)
    with pytest.raises(VideoError, match=rf"a\.npz: .*{cause}"):
        read_features(tmp_path, "a")


def test_a_huge_claim_is_refused_unread(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 512)}
        np.lib.format.write_array_header_1_0(file, header)
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file.create_dataset("a", (10**9, 512), "f4", chunks=True)
    for source in (tmp_path, tmp_path / "all.h5"):
        with pytest.raises(VideoError, match="over the limit"):
            read_features(source, "a")


def test_a_negative_size_cannot_get_round_the_limit(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (-1, 3)}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(ROWS.tobytes())
    with pytest.raises(VideoError, match=r"has shape \(-1, 3\)"):
        read_features(tmp_path, "a")


def test_hdf5_cannot_point_to_other_files(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["rows"] = ROWS
    ROWS.tofile(tmp_path / "raw")
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file["link"] = h5py.ExternalLink(tmp_path / "other.h5", "/")
        file["soft"] = h5py.SoftLink("/link/rows")
        file.create_dataset("raw", ROWS.shape, "f8", external=str(tmp_path / "raw"))
    for name in ("link", "link/rows", "soft", "raw"):
        with pytest.raises(VideoError, match="another file"):
            read_features(tmp_path / "all.h5", name)


def test_a_source_that_is_missing_or_not_hdf5(tmp_path):
    with pytest.raises(VideoError, match="no such folder"):
        read_features(tmp_path / "all.h5", "a")
    (tmp_path / "all.h5").write_text("<html>")
    with pytest.raises(VideoError, match="damaged"):
        read_features(tmp_path / "all.h5", "a")


@given(st.sampled_from([np.save, np.savez, np.savez_compressed]), st.data())
def test_damage_gives_a_message_and_never_a_crash(tmp_path_factory, save, data):
    folder, buffer = tmp_path_factory.mktemp("damage"), io.BytesIO()
    save(buffer, ROWS)
    content = bytearray(buffer.getvalue())
    position = data.draw(st.integers(0, len(content) - 1))
    (folder / "cut.npz").write_bytes(content[:position])
    with pytest.raises(VideoError, match=r"cut\.npz"):
        read_features(folder, "cut")
    content[position] = data.draw(st.integers(0, 255))
    (folder / "changed.npz").write_bytes(content)
    with contextlib.suppress(VideoError):
        assert read_features(folder, "changed").ndim == 2


def test_values_too_large_to_normalise(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1, 2], [3, -1e30]], np.float32))
    with pytest.raises(VideoError, match="first in row 1"):
        read_features(tmp_path, "a")
