"""Ways to lay out the same elements in memory."""

import numpy as np

# A packed tensor has to be dense along its last axis.
PACKED_LAYOUTS = ["dense", "sliced", "misaligned", "broadcast"]
LAYOUTS = [*PACKED_LAYOUTS, "transposed", "rows_swapped", "every_other", "reversed"]


def lay_out(codes, layout):
    """A view of new memory that holds `codes`. With "broadcast", every row is the first."""
    if codes.ndim == 0 or layout == "dense":
        return np.array(codes, order="C")
    if layout == "broadcast":
        first = codes[:1] if codes.ndim > 1 else codes
        return np.broadcast_to(first.copy(), codes.shape)
    *rows, width = codes.shape

    def blank(shape):
        return np.zeros(shape, codes.dtype)

    # The paddings are multiples of 3, so that rows of packed fp6 stay whole elements apart.
    match layout:
        case "sliced":
            view = blank((*rows, width + 96))[..., 32 : 32 + width]
        case "misaligned":
            view = blank((*rows, width + 3))[..., 1 : 1 + width]
        case "transposed":
            view = blank(codes.shape[::-1]).T
        case "rows_swapped":
            view = blank((*rows[::-1], width)).transpose(*range(len(rows))[::-1], -1)
        case "every_other":
            view = blank((*rows, 2 * width))[..., ::2]
        case "reversed":
            view = blank(codes.shape)[..., ::-1]
    view[...] = codes
    return view
