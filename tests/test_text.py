import pytest

from profviewer import text


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("std::sort<It<int>, Less>(It<int>, Less)", "std::sort<…>(…)"),
        ("Less<int>::operator()(int, int) const", "Less<…>::operator()(…) const"),
        ("operator<<(std::ostream&, Foo<int>)", "operator<<(…)"),
        ("(anonymous namespace)::fill()", "(anonymous namespace)::fill()"),
        ("<Vec<T, A> as Drop>::drop", "<Vec<…> as Drop>::drop"),
        ("call<fn(u8) -> u8>::run", "call<…>::run"),
        ("panic::catch_unwind::<i32, &dyn Fn<()>>", "panic::catch_unwind::<…>"),
        ("ptr::<impl *mut T>::add", "ptr::<impl *mut T>::add"),
        ("broken<name", "broken<name"),
    ],
)
def test_short_names_keep_the_functions_own_name(name, short):
    assert text.short_name(name, fits=0) == short


def test_weights_and_shares():
    assert text.format_weight(1234567) == "1,234,567"
    assert text.format_weight(0) == "—"
    assert text.format_weight(-0.125, "ms") == "−0.125"
    assert text.format_weight(3, "ms", signed=True) == "+3.0"
    assert text.format_percent(1, 100_000) == "<0.1%"
    assert text.format_percent(1, 3) == "33.3%"
    assert text.plain_number(0.1 + 0.2) == 0.3


def test_untrusted_text_stays_text():
    assert text.printable("a\x1b[2J\nb größe") == "a\\x1b[2J\\nb größe"
    assert text.spreadsheet_text(" =1+1") == "' =1+1"
    assert text.markdown_text("[x](y)|<b>") == "\\[x\\](y)\\|\\<b\\>"


def test_tiny_weights_keep_their_size_and_cancelled_sums_do_not():
    assert [text.plain_number(x) for x in (5e-10, 3e-21, 0.1 + 0.2 - 0.3)] == [5e-10, 3e-21, 0]
