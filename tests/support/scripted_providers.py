"""Scripts for the scripted endpoint that behave as particular providers are reported to."""

from tests.support.scripted_llm import Response, completion


def error(status, message="", code=None):
    return Response({"error": {"message": f"{message} PRIVATE", "code": code}}, status)


def _has(role):
    return lambda body: any(message["role"] == role for message in body["messages"])


# What each refuses, and how.
PICKY = {
    "openai": [
        (
            lambda body: "max_tokens" in body,
            error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        ),
        (
            lambda body: body.get("temperature", 1) != 1,
            error(400, "Unsupported value: 'temperature'. Only the default (1) value is supported."),
        ),
    ],
    "kimi": [(lambda body: "temperature" in body, error(400, "invalid temperature: only 1 is allowed"))],
    "deepseek": [
        (_has("assistant"), error(400, "The reasoning_content in the thinking mode must be passed back."))
    ],
    "dashscope": [
        (
            lambda body: body.get("enable_thinking") is not False,
            error(400, "parameter.enable_thinking must be set to false for non-streaming calls"),
        )
    ],
    "a chat template": [
        (_has("system"), error(500, "System role not supported")),
        (_has("assistant"), error(500, "Conversation roles must alternate")),
    ],
    "a small context": [
        (lambda body: body["max_tokens"] > 2048, error(400, "This model's maximum context length is 2048"))
    ],
    "a low limit": [
        (lambda body: body["max_tokens"] > 2000, error(400, "Range of max_tokens should be [1, 2000]"))
    ],
    "a validator": [
        (
            lambda body: "temperature" in body,
            Response({"detail": [{"loc": ["body", "temperature"], "input": {"role": "assistant"}}]}, 422),
        )
    ],
}


def refusing(*rules):
    return lambda request: next((no for applies, no in rules if applies(request.body)), completion("好"))


def thinker(tokens, shown="reasoning_content", switch=None):
    """It thinks for so many tokens of its output limit, unless the request has the field `switch`."""

    def script(request):
        if switch in request.body:
            return completion("好")
        answer, reason = ("好", "stop") if request.body["max_tokens"] > tokens else ("", "length")
        if shown in {"tags", "closing tag"}:
            opening = "<think>" if shown == "tags" else ""
            return completion(f"{opening}想一想。{answer and '</think>'}{answer}", reason)
        return completion(answer, reason, **({} if shown == "hidden" else {shown: "想一想。"}))

    return script
