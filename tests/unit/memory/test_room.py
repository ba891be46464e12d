import threading
import time

from catalog_sync.usecases.tables.memory.room import (
    MAX_WAITING_EDITS,
    NARROW_ASSETS,
    RESERVED_ASSETS,
    SHARED_ASSETS,
    Need,
    Room,
)


def edit(assets):
    return Need(assets, is_edit=True)


def bulk(assets):
    return Need(assets, is_edit=False)


def line_up(room, needs):
    """Each waits in a thread, and leaves as soon as it is in. Returns the threads, and the order of getting in."""
    threads, order = [], []

    def wait(name, need):
        if room.wait_for(name, need, 60):
            order.append(name)
            room.leave(name)

    for name, need in needs.items():
        threads.append(threading.Thread(target=wait, args=(name, need), daemon=True))
        threads[-1].start()
        while name not in room._line:
            time.sleep(0.001)
    return threads, order


def test_only_narrow_edits_fit_beside_the_widest_table_and_only_so_many():
    room = Room()
    assert room.take("widest", bulk(SHARED_ASSETS))

    assert not room.take("repair", bulk(1))
    assert not room.take("middling", edit(NARROW_ASSETS + 1))
    assert sum(room.take(number, edit(250)) for number in range(32)) == RESERVED_ASSETS // 250


def test_a_holder_that_cannot_grow_keeps_what_it_has():
    room = Room()
    assert room.take("one", bulk(3000))
    assert room.take("other", bulk(2000))

    assert not room.take("other", bulk(2001))
    room.leave("one")
    assert not room.take("third", bulk(SHARED_ASSETS - 1999))


def test_edits_go_before_bulk_work_and_each_in_the_order_of_coming():
    room = Room()
    room.take("first", bulk(3000))
    threads, order = line_up(room, {"a": bulk(3000), "b": bulk(3000), "c": edit(3000), "d": edit(3000)})

    assert MAX_WAITING_EDITS == 2
    assert not room.wait_for("one too many", edit(3000), 600)
    room.leave("first")
    for thread in threads:
        thread.join()

    assert order == ["c", "d", "a", "b"]


def test_small_batches_cannot_keep_a_wide_table_out_for_ever():
    room = Room()
    room.take("small", bulk(400))
    [thread], order = line_up(room, {"widest": bulk(SHARED_ASSETS)})

    assert not room.take("next small", bulk(400))
    room.leave("small")
    thread.join()

    assert order == ["widest"]
