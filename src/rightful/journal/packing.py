"""How an entry's body is stored: its four texts, a line for each but the last, compressed. An erased body is empty."""

from collections.abc import Callable
from typing import NamedTuple

import zstandard

from rightful.journal.entries import GONE, Body


class Packer(NamedTuple):
    """Packs and unpacks the bodies of one store."""

    compress: Callable[[bytes], bytes]
    decompress: Callable[[bytes], bytes]

    def pack(self, body: Body) -> bytes:
        if body == GONE:
            return b""
        return self.compress("\n".join(body).encode())

    def unpack(self, packed: bytes) -> Body:
        if not packed:
            return GONE
        return Body(*self.decompress(packed).decode().split("\n", 3))


UNCOMPRESSED = Packer(compress=bytes, decompress=bytes)


def quick_packer() -> Packer:
    """Make a packer for a journal that is thrown away, where time counts for more than size."""
    return Packer(
        compress=zstandard.ZstdCompressor(level=1).compress, decompress=zstandard.ZstdDecompressor().decompress
    )


def zstandard_packer(sample: bytes) -> Packer:
    """Make the packer of a store, whose compressor is primed with its sample text."""
    dictionary = zstandard.ZstdCompressionDict(sample, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
    # Lower levels search the dictionary too little, and a short match inside a digest costs more than it saves.
    # The level's own strategy looks further ahead, which takes a third longer to save one byte in seventy.
    search = zstandard.ZstdCompressionParameters.from_level(
        9, dict_size=len(dictionary), min_match=6, strategy=zstandard.STRATEGY_LAZY, search_log=4
    )
    dictionary.precompute_compress(compression_params=search)
    return Packer(
        compress=zstandard.ZstdCompressor(dict_data=dictionary).compress,
        decompress=zstandard.ZstdDecompressor(dict_data=dictionary).decompress,
    )
