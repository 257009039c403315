"""One request: its language, its form, and the pages and addresses that answer it."""

from functools import cache, partial
from importlib import import_module
from typing import Any
from urllib.parse import urlencode

import jinja2
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from bayeswood.app.forms import NAMED_BY_USER, WORDS, Form, PageLanguage, label_of
from bayeswood.app.jobs import MODELS, NETWORKS, OF_MODEL, Job
from bayeswood.app.notices import notice
from bayeswood.app.tasks import has_page
from bayeswood.app.workspace import MOST_UPLOAD_BYTES, TOO_LARGE, Workspace
from bayeswood.base.language import LANGUAGES
from bayeswood.documents.html import asset
from bayeswood.methods import learner_of
from bayeswood.report.widgets import environment_for
from bayeswood.schema.interpretation import format_name

SECONDS_BEFORE_PROGRESS = 0.7


def language_of(request: Request) -> PageLanguage:
    """The one in the address, or else the first that the browser asks for and we have."""
    wanted = request.headers.get("accept-language", "").lower().split(",")
    codes = [request.query_params.get("lang"), *(each.strip()[:2] for each in wanted)]
    return _environment(next((code for code in codes if code in LANGUAGES), LANGUAGES[0]))[0]


class Visit:
    """`form` is what was posted or, if nothing was, the query."""

    def __init__(self, request: Request, form: Form) -> None:
        self.request, self.form, self.language = request, form, language_of(request)
        self.lang = self.language.code
        self.workspace: Workspace = request.app.state.workspace

    @property
    def job(self) -> Job:
        """The one in the path."""
        if (job := self.workspace.jobs.get(self.request.path_params["number"])) is None:
            raise HTTPException(404)
        return job

    def jobs(self, key: str) -> list[Job]:
        """Those that the form names."""
        by_number = {str(job.number): job for job in list(self.workspace.jobs.values())}
        return [by_number[number] for number in self.form.getlist(key) if number in by_number]

    def url(self, place: Job | str, part: str = "", /, **query: Any) -> str:
        """The address of a page, or of a part of a job. The token and the language go along."""
        path = place if isinstance(place, str) else f"/jobs/{place.number}/{part}".rstrip("/")
        kept = {k: v for k, v in self.request.query_params.items() if k in ("token", "lang")}
        query = {name: value for name, value in query.items() if value is not None}
        return f"{path}?{urlencode(kept | query, doseq=True)}"

    def go(self, place: Job | str, part: str = "", **query: Any) -> Response:
        """Send the browser on. Quick work is waited for, so that no progress bar flashes by."""
        if isinstance(place, Job):
            place.wait(SECONDS_BEFORE_PROGRESS)
        return RedirectResponse(self.url(place, part, **query), 303)

    def page(self, template: str, job: Job | None, status: int = 200, /, **values: Any) -> Response:
        """`job` is what the navigation is about."""
        query, path = self.request.query_params, self.request.url.path
        if self.request.method != "GET":
            path = f"/jobs/{job.number}" if job else "/"
        here = partial(self.url, path, **{key: query.getlist(key) for key in query})
        html = (
            _environment(self.lang)[1]
            .get_template(f"{template}.html")
            .render(
                url=self.url,
                here=here,
                token=query["token"],
                job=job,
                table_job=job and self.workspace.table_of(job),
                runs=self.workspace.runs,
                notice=partial(notice, language=self.language),
                **values,
            )
        )
        return HTMLResponse(html.encode(errors="replace"), status)


@cache
def prepare(lang: str) -> None:
    """Do what the first card would wait for, while the person is still looking for their file."""
    learner_of("card")
    for name in ("table.html", "progress.html", "result.html"):
        _environment(lang)[1].get_template(name)
    import_module("bayeswood.report.model.sections")


@cache
def _environment(lang: str) -> tuple[PageLanguage, jinja2.Environment]:
    language = PageLanguage(lang)
    environment = environment_for(language, "bayeswood.app")
    environment.globals.update(WORDS=WORDS, label_of=label_of, asset=asset, format_name=format_name)
    environment.globals.update(MOST_UPLOAD_BYTES=MOST_UPLOAD_BYTES, TOO_LARGE=TOO_LARGE)
    environment.globals.update(MODELS=MODELS, NETWORKS=NETWORKS, OF_MODEL=OF_MODEL)
    environment.globals.update(NAMED_BY_USER=NAMED_BY_USER, has_page=has_page)
    return language, environment
