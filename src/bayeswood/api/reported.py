"""What gives a model or a result its report. The code for that is imported when it is used."""

from typing import TYPE_CHECKING, Any

from bayeswood.base.files import PathLike

if TYPE_CHECKING:
    from bayeswood.api.reporting import Report


class Reported:
    """A `Model`, an `Evaluation` or a `Comparison`."""

    def report(self: Any, path: PathLike | None = None, *, lang: str = "en") -> "Report":
        """One HTML page, in English or with `lang="es"` in Spanish; written to `path` if given."""
        from bayeswood.api.reporting import report

        return report(self, path, lang)

    def _repr_html_(self: Any) -> str:
        from bayeswood.api.reporting import notebook_html

        return notebook_html(self)
