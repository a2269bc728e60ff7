"""The four model APIs: reading a request, and streaming a reply."""

import json
import time

from tests.real_agents.mock_script import Request, new_id

# The tokens of every request. The APIs differ in which of them they count together.
FRESH, CACHED, OUTPUT, THOUGHT = 1000, 600, 50, 20


def texts_of(content):
    if isinstance(content, str):
        return [content]
    return [p["text"] for p in content or [] if isinstance(p, dict) and "text" in p]


def tool_names(tools):
    for tool in tools or []:
        inner = tool.get("tools") or tool.get("functionDeclarations")
        if inner:
            yield from tool_names(inner)
        else:
            yield tool.get("function", tool).get("name") or tool.get("type")


def parse_anthropic(body):
    req = Request(tools=list(tool_names(body.get("tools"))))
    for msg in body.get("messages", []):
        if msg["role"] == "assistant":
            req.model_spoke()
        elif msg["role"] == "user":
            req.texts += texts_of(msg["content"])
            for part in msg["content"]:
                if isinstance(part, dict) and part.get("type") == "tool_result":
                    req.tool_result = part.get("content", "")
    return req


def parse_responses(body):
    req = Request(tools=list(tool_names(body.get("tools"))))
    for item in body.get("input", []):
        kind = item.get("type", "message")
        req.tools += tool_names(item.get("tools"))
        if item.get("role") == "user":
            req.texts += texts_of(item["content"])
        elif kind.endswith("_call_output"):
            req.tool_result = item.get("output", "")
        elif item.get("role") == "assistant" or kind.endswith("_call"):
            req.model_spoke()
    return req


def parse_chat(body):
    req = Request(tools=list(tool_names(body.get("tools"))))
    for msg in body.get("messages", []):
        if msg["role"] == "assistant":
            req.model_spoke()
        elif msg["role"] == "user":
            req.texts += texts_of(msg["content"])
        elif msg["role"] == "tool":
            req.tool_result = msg.get("content", "")
    return req


def parse_gemini(body):
    req = Request(tools=[name for name in tool_names(body.get("tools")) if name])
    for msg in body.get("contents", []):
        if msg.get("role") == "model":
            req.model_spoke()
            continue
        req.texts += texts_of(msg.get("parts"))
        for part in msg.get("parts", []):
            if "functionResponse" in part:
                req.tool_result = part["functionResponse"].get("response", "")
    return req


def anthropic_message(body, content, stop):
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": content,
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": {
            "input_tokens": FRESH,
            "cache_read_input_tokens": CACHED,
            "cache_creation_input_tokens": 0,
            "output_tokens": 1,
        },
    }


def stream_anthropic(body, reply):
    yield {"type": "message_start", "message": anthropic_message(body, [], None)}
    if reply.tool:
        block = {"type": "tool_use", "id": new_id("toolu"), "name": reply.tool, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(reply.args)}]
    else:
        block = {"type": "text", "text": ""}
        deltas = ({"type": "text_delta", "text": c} for c in reply.chunks())
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {
        "type": "message_delta",
        "usage": {"output_tokens": OUTPUT},
        "delta": {"stop_reason": "tool_use" if reply.tool else "end_turn", "stop_sequence": None},
    }
    yield {"type": "message_stop"}


def stream_responses(body, reply):
    response_id = new_id("resp")
    yield {"type": "response.created", "response": {"id": response_id}}
    if reply.tool:
        namespace, _, name = reply.tool.rpartition(".")
        item = {
            "type": "function_call",
            "id": new_id("fc"),
            "call_id": new_id("call"),
            "name": name,
            "arguments": json.dumps(reply.args),
        }
        if namespace:
            item["namespace"] = namespace
    else:
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        text = ""
        for chunk in reply.chunks():
            text += chunk
            yield {
                "type": "response.output_text.delta",
                "item_id": item["id"],
                "output_index": 0,
                "content_index": 0,
                "delta": chunk,
            }
        item["content"] = [{"type": "output_text", "text": text}]
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {
        "type": "response.completed",
        "response": {
            "id": response_id,
            "usage": {
                "input_tokens": FRESH + CACHED,
                "input_tokens_details": {"cached_tokens": CACHED},
                "output_tokens": OUTPUT,
                "output_tokens_details": {"reasoning_tokens": THOUGHT},
                "total_tokens": FRESH + CACHED + OUTPUT,
            },
        },
    }


def stream_chat(body, reply):
    chat_id = new_id("chatcmpl")

    def chunk(delta, finish=None):
        return {
            "id": chat_id,
            "object": "chat.completion.chunk",
            "created": int(time.time()),
            "model": body.get("model"),
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
        }

    yield chunk({"role": "assistant"})
    for text in reply.chunks():
        yield chunk({"content": text})
    if reply.tool:
        yield chunk(
            {
                "tool_calls": [
                    {
                        "index": 0,
                        "id": new_id("call"),
                        "type": "function",
                        "function": {"name": reply.tool, "arguments": json.dumps(reply.args)},
                    }
                ]
            }
        )
    yield {
        **chunk({}, "tool_calls" if reply.tool else "stop"),
        "usage": {
            "prompt_tokens": FRESH + CACHED,
            "prompt_tokens_details": {"cached_tokens": CACHED},
            "completion_tokens": OUTPUT,
            "completion_tokens_details": {"reasoning_tokens": THOUGHT},
            "total_tokens": FRESH + CACHED + OUTPUT,
        },
    }
    yield "[DONE]"


def gemini_chunk(part, last):
    candidate = {"index": 0, "content": {"role": "model", "parts": [part]}}
    if last:
        candidate["finishReason"] = "STOP"
    return {
        "candidates": [candidate],
        "usageMetadata": {
            "promptTokenCount": FRESH + CACHED,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT - THOUGHT,
            "thoughtsTokenCount": THOUGHT,
            "totalTokenCount": FRESH + CACHED + OUTPUT,
        },
    }


def stream_gemini(body, reply):
    for text in reply.chunks():
        yield gemini_chunk({"text": text}, last=False)
    call = {"functionCall": {"name": reply.tool, "args": reply.args}}
    yield gemini_chunk(call if reply.tool else {"text": ""}, last=True)


APIS = {
    "/messages": ("anthropic", parse_anthropic, stream_anthropic),
    "/responses": ("responses", parse_responses, stream_responses),
    "/chat/completions": ("chat", parse_chat, stream_chat),
    "enerateContent": ("gemini", parse_gemini, stream_gemini),
}
