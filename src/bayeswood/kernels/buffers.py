"""Memory that a kernel can enlarge without the GIL."""

import cython
import numpy as np
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memset


@cython.cclass
class Buffer:
    """The first `used` bytes of `data`. Appending may move them, which outdates any pointer."""

    def __dealloc__(self):
        free(self.data)

    def reserve(self, size):
        """Append `size` bytes that hold anything."""
        if self.used + size >= self.room:
            room: cython.size_t = 2 * (self.used + size) + 64
            larger: cython.p_void = realloc(self.data, room)
            if not larger:
                raise MemoryError
            self.data, self.room = cython.cast(cython.p_char, larger), room
        self.used += size
        return 0

    def extend(self, size):
        """Append `size` zero bytes."""
        self.reserve(size)
        memset(self.data + self.used - size, 0, size)
        return 0

    def as_array(self, dtype):
        """A read-only copy."""
        return np.frombuffer(self.data[: self.used] if self.used else b"", dtype)
