"""Reads the format from before PyTorch 1.6, which PANNs' checkpoints have.

torch will now open it only in a way that can run code. Here every class that the pickle names is
replaced by an inert one, apart from dictionaries and tensors.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO

import torch

MAGIC = 0x1950A86A20F9469CFC6C
DTYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
}


class _Ignored:
    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


class _Reader(pickle.Unpickler):
    def __init__(self, file: BinaryIO, room_bytes: int) -> None:
        super().__init__(file, encoding="latin1")
        self.storages: dict[str, torch.Tensor] = {}
        self._room_bytes = room_bytes

    def find_class(self, module: str, name: str) -> Any:
        if name == "_rebuild_tensor_v2":
            return lambda storage, offset, shape, strides, *_: storage.as_strided(
                shape, strides, offset
            )
        return OrderedDict if name == "OrderedDict" else DTYPES.get(name, _Ignored)

    def persistent_load(self, reference: Any) -> torch.Tensor:
        """Its numbers follow the pickle, and are filled in afterwards."""
        _, dtype, key, _, count, *_ = reference
        if key not in self.storages:
            self._room_bytes -= count * dtype.itemsize
            if self._room_bytes < 0:
                raise ValueError("its tensors are larger than the file")
            self.storages[key] = torch.zeros(count, dtype=dtype)
        return self.storages[key]


def load_legacy(path: Path) -> Any:
    with path.open("rb") as file:

        def reader() -> _Reader:
            return _Reader(file, path.stat().st_size)

        if reader().load() != MAGIC:
            raise ValueError("it lacks torch's magic number")
        reader().load(), reader().load()  # the format's version, and the machine's description
        contents = reader()
        state = contents.load()
        for key in reader().load():
            storage = contents.storages[key].numpy()
            file.read(8)  # its length, again
            if file.readinto(storage.data) != storage.nbytes:
                raise EOFError
    return state
