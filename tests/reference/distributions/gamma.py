"""Gamma. Its sampler and its many cases have files of their own."""

from branches import KNOWN as BRANCHES
from cases import CASES, Case
from known import Request
from sampler import sample

__all__ = ["BRANCHES", "OUTPUTS", "REQUESTS", "request_for", "sample"]

OUTPUTS = ("log",)


def request_for(case: Case) -> Request:
    return Request(case.name, (case.shape, case.scale), *case[3:])


REQUESTS = [request_for(case) for case in CASES]
