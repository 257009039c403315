"""The order in which Weka deals rows to folds."""

import cython


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def draw_below(state: cython.p_ulonglong, bound: cython.longlong) -> cython.longlong:
    """The next number of java.util.Random's nextInt(bound)."""
    one: cython.ulonglong = 1
    multiplier: cython.ulonglong = 0x5DEECE66D
    draw: cython.longlong
    while True:
        state[0] = (state[0] * multiplier + 11) & ((one << 48) - 1)
        draw = state[0] >> 17
        if bound & (bound - 1) == 0:
            return (bound * draw) >> 31
        if (draw - draw % bound + bound - 1) >> 31 == 0:
            return draw % bound


def shuffle(order: cython.Py_ssize_t[::1], seed: int) -> None:
    """Shuffle `order` in place as Weka does with this seed."""
    state: cython.ulonglong = (seed ^ 0x5DEECE66D) % 2**48
    last: cython.Py_ssize_t
    other: cython.Py_ssize_t
    with cython.nogil:
        for last in range(order.shape[0] - 1, 0, -1):
            other = draw_below(cython.address(state), last + 1)
            order[last], order[other] = order[other], order[last]


def group_by_class(order: cython.Py_ssize_t[::1], labels: cython.const[cython.int][::1]) -> None:
    """Bring the rows of each class together by Weka's swaps, which are not a stable sort."""
    placed: cython.Py_ssize_t = 0
    later: cython.Py_ssize_t
    label: cython.int
    with cython.nogil:
        while placed < order.shape[0]:
            label = labels[order[placed]]
            placed += 1
            for later in range(placed, order.shape[0]):
                if labels[order[later]] == label:
                    order[placed], order[later] = order[later], order[placed]
                    placed += 1
