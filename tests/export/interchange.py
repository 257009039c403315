"""Run PMML and ONNX in runtimes that others wrote. Jobs and answers are as in `runners`.

PMML runs in two evaluators, PMML4S (which is pypmml) and JPMML. They share one Java machine, in a
process of its own, since Java takes over signals and cannot be forked.
"""

import json
import math
import multiprocessing
import shutil
import zipfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

EVALUATORS = ("pmml4s", "jpmml")
FORMATS = ("onnx", *EVALUATORS)


def _is_moment(column):
    return bool(column.date or column.clock)


def can_be_given(model, row):
    """Inputs have types: a number cannot be given as text, nor a date or time as a number."""
    return not any(
        isinstance(row.get(column.name), float if _is_moment(column) else str)
        for column in model._schema.attributes
        if column.kind.is_quantity
    )


def typed(model, row):
    """The row as the inputs take it, without its missing values."""
    return {
        column.name: (float if column.kind.is_quantity and not _is_moment(column) else str)(
            str(value) if isinstance(value, np.float32) else value
        )
        for column in model._schema.attributes
        if (value := row.get(column.name)) is not None and value == value
    }


def onnx_session(exported):
    import onnx
    import onnxruntime

    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported, options)


def onnx(model, rows):
    session, rows = onnx_session(model.export("onnx")), [typed(model, row) for row in rows]
    blanks = {"tensor(string)": ("", object), "tensor(double)": (math.nan, float)}
    feed = {
        each.name: np.array([[row.get(each.name, blank)] for row in rows], kind)
        for each in session.get_inputs()
        for blank, kind in [blanks[each.type]]
    }
    (found,) = session.run(["probabilities"], feed)
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    return [
        None if np.isnan(p).all() else (str(classes[np.argmax(p >= p.max() - 1e-9)]), *p)
        for p in (found if feed else found.repeat(len(rows), axis=0))
    ]


def _jars(package, folder):
    return sorted((Path(find_spec(package).origin).parent / folder).glob("*.jar"))


@cache
def pmml_schema():
    """The standard's XSD, as JPMML carries it."""
    from lxml import etree

    jars = _jars("jpmml_evaluator", "dependencies")
    with zipfile.ZipFile(next(j for j in jars if j.match("pmml-model-[0-9]*"))) as jar:
        return etree.XMLSchema(etree.fromstring(jar.read("pmml.xsd")))


def _start_java():
    import jpype

    jars = [*_jars("pypmml", "jars"), *_jars("jpmml_evaluator", "dependencies")]
    quick = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xss16m")
    jpype.startJVM(*quick, classpath=list(map(str, jars)), convertStrings=True)


@cache
def _java():
    if not shutil.which("java"):
        pytest.skip("java is not installed")
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_java)


def _evaluate(evaluator, document, rows, names):
    from jpype import JClass, JException

    def plain(value):
        value = value if isinstance(value, str | None) else float(value)
        return value if value == value else None

    try:
        stream = JClass("java.io.ByteArrayInputStream")(document)
        if evaluator == "pmml4s":
            score = JClass("org.pmml4s.model.Model").fromInputStream(stream).predict
        else:
            builder = JClass("org.jpmml.evaluator.LoadingModelEvaluatorBuilder")()
            score = builder.load(stream).build().evaluate
        results = (score(JClass("java.util.HashMap")(row)) for row in rows)
        return [[plain(result.get(name)) for name in names] for result in results]
    except JException as error:
        raise RuntimeError(f"{evaluator}: {error.stacktrace()[:1500]}") from None


def pmml_outputs(model, rows, names, evaluator, **options):
    """The named outputs for each row, once the document has passed the schema."""
    from lxml import etree

    document, rows = model.export("pmml", **options).encode(), [typed(model, row) for row in rows]
    pmml_schema().assertValid(etree.fromstring(document))
    return _java().submit(_evaluate, evaluator, document, rows, names).result()


def pmml(model, rows, scores, evaluator):
    names = ["prediction", *(f"p_{label}" for label in model.classes), *scores]
    found = pmml_outputs(model, rows, names, evaluator)
    return [None if set(answer) == {None} else answer for answer in found]
