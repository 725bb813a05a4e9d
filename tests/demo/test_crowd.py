from concurrent.futures import ThreadPoolExecutor

from benchmarks.crowd import Visitor


def test_twenty_visitors_at_once_each_get_their_own_pictures(server):
    visitors = [Visitor(server.url, number, places=2) for number in range(20)]
    with ThreadPoolExecutor(len(visitors)) as pool:
        list(pool.map(lambda visitor: visitor.drag(lambda _: visitor.frames < 4), visitors))
    assert len({picture for visitor in visitors for picture in visitor.pictures}) == 40
    assert {(visitor.frames, visitor.errors, visitor.mix_ups) for visitor in visitors} == {(4, 0, 0)}
