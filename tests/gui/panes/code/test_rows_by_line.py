from profviewer.gui.panes.code.rows_by_line import RowsByLine
from profviewer.symbols.base import SourceFrame


def test_a_line_has_its_own_instructions_and_those_inlined_into_it():
    call, other = SourceFrame("hot", "a.c", 7), SourceFrame("hot", "a.c", 8)
    inlined = (SourceFrame("mix", "mix.h", 7), call)
    index = RowsByLine([(call,), inlined, (), (other,), inlined, (SourceFrame("hot", "a.c"),)])
    assert index.rows("a.c", 7) == [0, 1, 4]
    assert index.rows("mix.h", 7) == [1, 4]
    assert index.rows("a.c", 8) == [3]
    assert index.rows("b.c", 7) == index.rows("a.c", 0) == []
    assert index and not RowsByLine([(), ()]) and RowsByLine().rows("a.c", 7) == []
