"""The participants' page. Nothing that it receives names or numbers a method, or gives an answer away."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from facesketch.evaluation.errors import StudyError
from facesketch.imaging.data_urls import data_url
from facesketch.study.design import ATTRACTIVENESS, Question
from facesketch.study.store import ARTIST, PHOTO, AnswerError, Study, UnknownCodeError

Code = Annotated[str, Body(embed=True, max_length=64)]


def create_app(study: Study) -> FastAPI:
    study.check_writable()
    app = FastAPI(openapi_url=None, max_body_size=4096, telemetry={"auto_configure": False})

    @app.exception_handler(StudyError)
    def refuse(request: Request, error: StudyError) -> JSONResponse:
        status = (
            404 if isinstance(error, UnknownCodeError) else 409 if isinstance(error, AnswerError) else 503
        )
        return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    def explain(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"detail": f"{first['loc'][-1]}: {first['msg']}"}, 422)

    @app.post("/api/join")
    def join(artistic: Annotated[bool, Body(embed=True)]) -> dict[str, str]:
        return {"code": study.join(artistic)}

    @app.post("/api/next")
    def show(code: Code) -> dict[str, Any]:
        turn = study.show(code)
        if turn.question is None:
            return {"kind": "wait" if turn.opens else "done", "opens": turn.opens}
        place = {"position": turn.position, "number": turn.number, "count": turn.count}
        return place | _presented(study, turn.question)

    @app.post("/api/answer", status_code=204)
    def answer(
        code: Code,
        position: Annotated[int, Body()],
        choice: Annotated[int, Body()],
        seconds: Annotated[float, Body(ge=0, allow_inf_nan=False)],
    ) -> None:
        study.answer(code, position, choice, seconds)

    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    return app


def _presented(study: Study, question: Question) -> dict[str, Any]:
    def picture(source: int, person: int = question.person) -> str:
        return data_url(study.picture(person, source))

    sketch = picture(question.method)
    points = [{"text": str(point + 1)} for point in range(question.choices)]
    shown: dict[str, str]
    match question.kind:
        case "identify":
            shown = {question.name: picture(PHOTO)}
            choices = [{"picture": picture(question.method, int(other))} for other in question.options]
        case "attractiveness":
            shown, choices = {question.name: sketch}, [{"text": word} for word in ATTRACTIVENESS]
        case "recall":
            shown, choices = {"": sketch}, [{"text": str(name)} for name in question.options]
        case "structure":
            shown, choices = {"Photo": picture(PHOTO), "Sketch": sketch}, points
        case "style":
            shown, choices = {"The artist's drawing": picture(ARTIST), "Sketch": sketch}, points
    return {"kind": question.kind, "shown": list(shown.items()), "choices": choices}
