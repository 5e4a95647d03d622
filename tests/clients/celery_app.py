"""The application that test_celery.py runs, in a worker and as its client."""

import os
import time
from pathlib import Path

from celery import Celery


def make_app(url):
    app = Celery("jobs", broker=url, backend="rpc://", set_as_current=False)
    app.conf.update(
        task_acks_late=True, worker_prefetch_multiplier=1, broker_transport_options={"confirm_publish": True}
    )

    @app.task(name="add", shared=False)
    def add(x, y):
        return x + y

    @app.task(name="flaky", shared=False, bind=True, max_retries=3)
    def flaky(self, failures):
        if self.request.retries < failures:
            raise self.retry(countdown=0.1, exc=ValueError("not yet"))
        return self.request.retries

    @app.task(name="now", shared=False)
    def now():
        return time.time()

    @app.task(name="wait_for_file", shared=False)
    def wait_for_file(path):
        while not Path(path).exists():
            time.sleep(0.02)

    return app


app = make_app(os.environ.get("BROKER_URL"))
