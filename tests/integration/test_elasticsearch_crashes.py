"""A worker and Elasticsearch are killed while rows change."""

import random
import threading
import time

from conftest import Rig
from search_server import SearchServer
from servers import Process, eventually
from test_read_models import row


def test_with_the_worker_and_the_server_killed_in_turn_the_index_equals_the_model(
    rig: Rig, search: SearchServer
) -> None:
    search.ask("PUT", f"/{rig.sink}", {"settings": {"index.gc_deletes": "1ms", "number_of_shards": 2}})
    model: dict[str, str] = {}
    should_stop = threading.Event()

    # The range of keys moves on, so that a lost change is not always hidden by a later change of its row.
    def change_rows() -> None:
        dice, step = random.Random(1), 0
        while not should_stop.is_set():
            for _ in range(50):
                step += 1
                key = str(step // 50 + dice.randrange(100))
                if dice.random() < 0.4:
                    model.pop(key, None)
                    rig.producer.produce(rig.source, key=key, value=None)
                else:
                    model[key] = str(step)
                    rig.producer.produce(rig.source, key=key, value=row(key, str(step))[1])
            rig.send()
            time.sleep(0.02)

    def await_progress() -> None:
        wanted = max(map(int, list(model.values())), default=0) + 500
        eventually(lambda: any(int(each["text"]) > wanted for each in search.documents(rig.sink).values()))

    def start(turn: int) -> Process:
        return rig.start("integration_program", *rig.live(f"state-{turn % 2}"), *rig.job("search"), *search.flags())

    changer = threading.Thread(target=change_rows)
    changer.start()
    try:
        worker = start(0)
        for turn in range(1, 4):
            await_progress()
            worker.kill()
            worker = start(turn)
            await_progress()
            search.kill()
            if turn == 2:
                worker.kill()
                worker = start(turn)
            search.start()
        await_progress()
    finally:
        should_stop.set()
        changer.join()
    search.await_texts(rig.sink, model)
    print(f"{len(model)} rows after {max(map(int, model.values()))} changes")
    assert len(search.ask("GET", f"/{rig.sink}/_alias")[rig.sink]["aliases"]) <= 2
