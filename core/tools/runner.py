"""Runs jobs on the workers, and keeps their answers in the cache."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TypeVar, cast

from ptxbuild.core.runtime.cache import Cache
from ptxbuild.core.tools.llvm.jobs import Job, JobError
from ptxbuild.core.tools.llvm.workers import WorkerPool

T = TypeVar("T")
R = TypeVar("R")


class Runner:
    """A pool and a cache, as the stages use them."""

    def __init__(self, pool: WorkerPool, cache: Cache) -> None:
        self.pool = pool
        self.cache = cache

    def run(self, job: Job) -> str:
        return self.pool.run(job)

    def failure(self, job: Job) -> JobError | None:
        try:
            self.pool.run(job)
        except JobError as error:
            return error
        return None

    def cached(self, key: str, make_job: Callable[[], Job]) -> str:
        answer: str | None = self.cache.get(key)
        if answer is None:
            answer = self.pool.run(make_job())
            self.cache.put(key, answer)
        return answer

    def alongside(self, work: Callable[[], R], other: Callable[[], object]) -> R:
        """The result of `work`, once `other` has run beside it."""
        return cast(R, self.in_parallel(lambda step: step(), [work, other])[0])

    def in_parallel(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if len(items) < 2:
            return [work(item) for item in items]
        from concurrent.futures import ThreadPoolExecutor  # Not for a warm build.

        # The spare thread has the next job ready when a worker falls idle.
        threads = ThreadPoolExecutor(self.pool.size + 1)
        context = copy_context()  # It holds the ticket.
        try:
            return list(threads.map(lambda item: context.copy().run(work, item), items))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
