from populate import AREAS
from runner import main
from test_outputs import TRACE, compare, test_fetch_is_gone, test_request_is_unchanged


def test_every_request_with_the_first_host_up_and_down():
    compare(AREAS)
    compare(AREAS, TRACE.replace('    return "a;3"', '    if "mirror" not in url: raise net.Unavailable(url)\n    return "a;3"'))


main(globals())
