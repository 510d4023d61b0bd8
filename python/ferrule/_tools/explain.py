"""Seeing which kernels would run."""

from typing import Any

from .. import _core
from .._array.evaluation import own_arrays
from .._core import Device
from .kernels import Kernel, kernels_of
from .table import format_bytes

__all__ = ["Explanation", "explain"]


class Explanation(tuple[Kernel, ...]):
    """Kernels, in the order in which they would run. It prints as a table, and a notebook draws it
    as a graph."""

    temporary_bytes: int  # of the largest value that is stored but was not asked for
    ran_on_host: dict[Device, list[str]]  # for the arrays' devices, since the process began

    def __repr__(self) -> str:
        heading = f"{'#':>3}  {'form':<8}{'reads':>10}{'writes':>11}  operations"
        lines = [heading if self else "no kernels: nothing is pending"]
        for number, kernel in enumerate(self, 1):
            read, written = format_bytes(kernel.bytes_read), format_bytes(kernel.bytes_written)
            lines.append(f"{number:>3}  {kernel.form:<8}{read:>10}{written:>11}  {kernel.summary}")
        for device, names in self.ran_on_host.items():
            lines.append(f"{device} left these to LAPACK; they ran on the host, at their call:")
            lines.append(f"     {', '.join(names)}")
        for number, kernel in enumerate(self, 1):
            if kernel.source:
                lines += ["", f"/* kernel {number} */", kernel.source.rstrip()]
        return "\n".join(lines)

    def to_svg(self) -> str:
        """The graph of the kernels and of the arrays that pass between them."""
        from .drawing import draw_kernels  # slow to import

        return draw_kernels(self)

    def _repr_svg_(self) -> str | None:
        """A notebook shows the text instead if this is None: a graph has no room for source."""
        return self.to_svg() if self and not any(kernel.source for kernel in self) else None


def explain(*arrays: Any, source: bool = False) -> Explanation:
    """The kernels that `sync(*arrays)` would run, with their source if asked. Nothing runs."""
    own = own_arrays(arrays)
    rows, temporary_bytes = _core.explain(own, source) if own or not arrays else ((), 0)
    explanation = Explanation(kernels_of(rows))
    explanation.temporary_bytes = temporary_bytes
    explanation.ran_on_host = {}
    for device, name in _core.ran_on_host():
        if not arrays or any(x.device == device for x in own):
            explanation.ran_on_host.setdefault(device, []).append(name)
    return explanation
