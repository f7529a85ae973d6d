"""Finding an OpenTelemetry tracer and the caller's span, and exporting from a command.

A program that has not imported OpenTelemetry has no tracer, so nothing here imports it for such a program.

A command exports through a provider of its own, and never sets the global one. That would switch on the spans of
FastAPI and of the MCP SDK, which hold queries and the words of refusals.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.trace import Tracer

Result = TypeVar("Result")

DECISION_OPERATION = "authorize_tool"
"""The `gen_ai.operation.name` of a decision. It is not `execute_tool`, since a decision runs nothing."""
FLUSH_SECONDS = 1.0
"""How long a command that is ending waits for its last spans to be sent."""
_NAME = "rightful"
_PROTOCOL = "http/protobuf"

_own_tracer: "Tracer | None" = None


def tracer() -> "Tracer | None":
    """Return the tracer of the command or of the program, or None if nobody collects spans."""
    if _own_tracer is not None:
        return _own_tracer
    if "opentelemetry.trace" not in sys.modules:
        return None
    from opentelemetry import trace

    provider = trace.get_tracer_provider()
    if isinstance(provider, trace.ProxyTracerProvider | trace.NoOpTracerProvider):
        return None
    return provider.get_tracer(_NAME)


@contextmanager
def under_caller(carrier: Mapping[str, Any]) -> Iterator[None]:
    """Make current the span that a request names in its headers or its `_meta`, unless one is being recorded here."""
    if tracer() is None:
        yield
        return
    from opentelemetry import context, trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    parent = context.get_current()
    if not trace.get_current_span().is_recording():
        texts = {key: carrier[key] for key in ("traceparent", "tracestate") if isinstance(carrier.get(key), str)}
        parent = TraceContextTextMapPropagator().extract(texts, parent)
    token = context.attach(parent)
    try:
        yield
    finally:
        context.detach(token)


def under_current_span(work: Callable[[], Result]) -> Callable[[], Result]:
    """Wrap work that will run in another thread or context, so that its spans go under the one that is current now."""
    if tracer() is None:
        return work
    from opentelemetry import context

    parent = context.get_current()

    def run() -> Result:
        token = context.attach(parent)
        try:
            return work()
        finally:
            context.detach(token)

    return run


@contextmanager
def exporting_spans(warn: Callable[[str], object]) -> Iterator[None]:
    """Export decisions for one `with` block, if the standard variables name an OTLP endpoint.

    Whatever keeps them from being exported is told to `warn`, and the block runs all the same.
    """
    global _own_tracer
    provider = None
    try:
        if _is_export_wanted() and tracer() is None:
            provider = _new_provider()
    except ImportError:
        warn("No spans are exported: that needs OpenTelemetry's SDK. Install it: pip install 'rightful[otel]'")
    except _OtherProtocol:
        warn(f"No spans are exported: set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to {_PROTOCOL}, and use its endpoint.")
    except Exception as error:
        # Its words may quote a header.
        warn(f"No spans are exported: OpenTelemetry raised {type(error).__name__}. Check the variables OTEL_*.")
    if provider is None:
        yield
        return
    _own_tracer = provider.get_tracer(_NAME)
    try:
        yield
    finally:
        _own_tracer = None
        # The SDK would wait half a minute for a collector that is down.
        flushing = threading.Thread(target=provider.shutdown, name="spans", daemon=True)
        flushing.start()
        flushing.join(FLUSH_SECONDS)


class _OtherProtocol(Exception):
    """The variables ask for a protocol that the exporter does not speak."""


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().lower()


def _otlp_setting(name: str) -> str:
    """Read one of the exporter's settings. That for traces comes before that for all signals."""
    return _variable(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or _variable(f"OTEL_EXPORTER_OTLP_{name}")


def _is_export_wanted() -> bool:
    """Say whether an endpoint is named and not switched off. The SDK's default endpoint is never used."""
    if _variable("OTEL_SDK_DISABLED") == "true":
        return False
    exporters = [name.strip() for name in (_variable("OTEL_TRACES_EXPORTER") or "otlp").split(",")]
    return "otlp" in exporters and bool(_otlp_setting("ENDPOINT"))


def _new_provider() -> "TracerProvider":
    if _otlp_setting("PROTOCOL") not in ("", _PROTOCOL):
        raise _OtherProtocol
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import SERVICE_NAME, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create()
    if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
        resource = resource.merge(Resource({SERVICE_NAME: _NAME}))
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider
