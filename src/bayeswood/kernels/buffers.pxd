cimport cython


@cython.final
cdef class Buffer:
    cdef char* data
    cdef size_t used
    cdef size_t room
    cdef int reserve(self, size_t size) except -1 nogil
    cdef int extend(self, size_t size) except -1 nogil
