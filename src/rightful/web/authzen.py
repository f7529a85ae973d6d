"""The gate as a decision point of AuthZEN 1.0. An evaluation is a call like any other, and is recorded."""

import json
from typing import Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field

from rightful.core.errors import BadInput, RightfulError
from rightful.web.access import Agent, Anyone, Caller
from rightful.web.bodies import refuse_ambiguous_json
from rightful.web.calls import Circumstances, judge
from rightful.web.replies import message_of
from rightful.web.service import Served, Service

_REFUSED = {"description": "Refused, which means no.", "content": {"text/plain": {"schema": {"type": "string"}}}}
router = APIRouter(
    tags=["AuthZEN"], dependencies=[Depends(refuse_ambiguous_json)], responses={"4XX": _REFUSED, "5XX": _REFUSED}
)
MAX_EVALUATIONS = 100
_EVALUATION_PATH = "/access/v1/evaluation"
_EVALUATIONS_PATH = "/access/v1/evaluations"
_METADATA_PATH = "/.well-known/authzen-configuration"
PATHS = (_EVALUATION_PATH, _EVALUATIONS_PATH, _METADATA_PATH)


# A subject or a resource.
class Party(BaseModel):
    type: str
    id: str
    properties: dict[str, Any] = {}


class Action(BaseModel):
    name: str = Field(description="The tool.")
    properties: dict[str, Any] = Field({}, description="Its arguments.")


class Context(Circumstances):
    model_config = ConfigDict(extra="ignore")


# One evaluation of a batch, or the defaults for them all. Either may leave parts out.
class Parts(BaseModel):
    subject: Party | None = None
    action: Action | None = None
    resource: Party | None = None
    context: Context | None = None


class Evaluation(BaseModel):
    subject: Party = Field(description="Its id must be the token's principal.")
    action: Action
    resource: Party = Field(description="Its id is the argument that its type names. Its properties are arguments too.")
    context: Context | None = None


class Options(BaseModel):
    evaluations_semantic: Literal["execute_all", "deny_on_first_deny", "permit_on_first_permit"] = "execute_all"


class Evaluations(Parts):
    evaluations: list[Parts] = Field([], max_length=MAX_EVALUATIONS)
    options: Options = Options()


class Result(BaseModel):
    decision: bool
    context: dict[str, Any]


class Results(BaseModel):
    evaluations: list[Result]


def refusal(error: RightfulError) -> Response:
    """Refuse in plain text, since the specification makes an error's body a message and no object."""
    return PlainTextResponse(message_of(error), error.http_status)


def _arguments(asked: Evaluation) -> dict[str, Any]:
    """Merge the tool's arguments from the action and the resource, which must agree on any that both give."""
    arguments: dict[str, Any] = {}
    for source in (asked.action.properties, asked.resource.properties, {asked.resource.type: asked.resource.id}):
        for name, value in source.items():
            first_value = arguments.setdefault(name, value)
            # They are compared as JSON, because to Python 1 is true.
            if json.dumps(first_value, sort_keys=True) != json.dumps(value, sort_keys=True):
                raise BadInput("bad-request", f"The action and the resource disagree on the argument {name!r}.")
    return arguments


async def _evaluate(service: Service, caller: Caller, asked: Evaluation) -> Result:
    """Put one evaluation to the gate, which writes its judgement."""
    if asked.subject.id != caller.name:
        raise BadInput("forbidden", f"This token speaks for {caller.name}, and for no other subject.")
    decision = await judge(
        service, caller, tool=asked.action.name, arguments=_arguments(asked), circumstances=asked.context or Context()
    )
    return Result(decision=decision.attempt is not None, context=decision.model_dump())


def _with_defaults(own: Parts, defaults: Parts) -> Evaluation:
    """Fill in the parts that one evaluation of a batch leaves out."""
    subject = own.subject or defaults.subject
    action = own.action or defaults.action
    resource = own.resource or defaults.resource
    if subject is None or action is None or resource is None:
        raise BadInput("bad-request", "Each evaluation needs a subject, an action and a resource.")
    return Evaluation(subject=subject, action=action, resource=resource, context=own.context or defaults.context)


def _ends_batch(result: Result, options: Options) -> bool:
    """Say whether the caller asked that nothing be evaluated after such a result."""
    if result.decision:
        return options.evaluations_semantic == "permit_on_first_permit"
    return options.evaluations_semantic == "deny_on_first_deny"


@router.post(_EVALUATION_PATH)
async def evaluation(asked: Evaluation, caller: Agent, service: Served) -> Result:
    """`decision` is true if the tool may run. `context` is the verdict, as `/api/decisions` gives it."""
    return await _evaluate(service, caller, asked)


@router.post(_EVALUATIONS_PATH)
async def evaluations(asked: Evaluations, caller: Agent, service: Served) -> Results | Result:
    """Several evaluations, in order. One that fails is a denial, with the error in its `context`."""
    if not asked.evaluations:
        return await _evaluate(service, caller, _with_defaults(Parts(), defaults=asked))
    # All are completed first, so that a malformed batch is refused before anything is written.
    batch = [_with_defaults(own, defaults=asked) for own in asked.evaluations]
    results = []
    for member in batch:
        try:
            result = await _evaluate(service, caller, member)
        except RightfulError as error:
            problem = {"status": error.http_status, "message": error.message}
            result = Result(decision=False, context={"error": problem})
        results.append(result)
        if _ends_batch(result, asked.options):
            break
    return Results(evaluations=results)


@router.get(_METADATA_PATH)
async def configuration(request: Request, caller: Anyone) -> dict[str, str]:
    base = str(request.base_url).rstrip("/")
    return {
        "policy_decision_point": base,
        "access_evaluation_endpoint": base + _EVALUATION_PATH,
        "access_evaluations_endpoint": base + _EVALUATIONS_PATH,
    }
