"""GIF: pictures whose data comes in blocks, each after a byte that gives its length."""

from PIL import Image, ImageSequence

from mmground.io.layouts.source import Source, cut_off, damaged

#: Writers fill every block but a picture's last, or nearly every one.
_USUAL_LENGTHS = 3
_MANY_BLOCKS = 16 * 256  # Bytes.


def check(source: Source) -> None:
    def palette_bytes(position: int) -> int:
        flags = source.number(position, 1)
        return 3 * (2 << (flags & 7)) if flags & 0x80 else 0

    position, uneven, writer_is_even = 13 + palette_bytes(10), [], False
    while (kind := source.read(position, 1)) in (b"!", b","):  # An extension or a picture.
        start, lengths = position, set()
        position += 2 if kind == b"!" else 11 + palette_bytes(position + 9)
        while length := source.number(position, 1):
            lengths.add(length)
            position += 1 + length
        position += 1
        if kind == b"," and len(lengths) > _USUAL_LENGTHS:
            uneven.append(start)
        elif kind == b"," and position - start > _MANY_BLOCKS:
            writer_is_even = True
    if kind != b";":
        raise damaged(position) if kind else cut_off()
    # After damage, the lengths are arbitrary bytes until by chance they meet a later picture's.
    if uneven and ((writer_is_even and len(uneven) == 1) or not _decodes(source)):
        raise damaged(uneven[0])


def _decodes(source: Source) -> bool:
    """Pillow, unlike FFmpeg, objects to a picture whose data does not fill it."""
    try:
        with Image.open(source.file, formats=["GIF"]) as image:
            for picture in ImageSequence.Iterator(image):
                picture.load()
    except (OSError, ValueError, IndexError, Image.DecompressionBombError):
        return False
    return True
