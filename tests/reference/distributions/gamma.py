"""Gamma. Its sampler and its many cases have files of their own."""

import sampler
from branches import KNOWN as BRANCHES
from cases import CASES, Case
from known import Request
from philox import PhiloxWords

__all__ = ["BRANCHES", "REQUESTS", "request_for", "sample"]


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    shape, scale = request.operands
    return sampler.sample(words, shape, scale, request.log, trace)


def request_for(case: Case) -> Request:
    return Request(case.name, (case.shape, case.scale), *case[3:])


REQUESTS = [request_for(case) for case in CASES]
