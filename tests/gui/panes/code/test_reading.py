"""Folds, hot spots and registers in the assembly panel."""

from tests.gui.panes.code.test_pane import CONTROL, Key, drive  # noqa: F401
from tests.workspace.code.sessions import JIT, NATIVE


def test_cold_code_is_folded_until_it_is_asked_for(drive):  # noqa: F811
    ui = drive(JIT)
    table, count = ui.assembly, len(ui.listing)
    first, *others = table.folds.at.values()
    assert not ui.listing.total[first.start : first.stop].any()
    assert f"{len(first)} cold instructions" in table.cells.columns[4].cell(first.start).text
    before = table.cells.rowCount()
    table.set_current(table.folds.place_of(first.start).item())
    ui.press(table, Key.Key_Return)
    assert table.cells.rowCount() == before + len(first) - 1

    hidden = others[-1][-1]
    ui.press(table, Key.Key_F, CONTROL)
    ui.pane.assembly.find_bar.field.setText(ui.texts(table, "Address")[hidden])
    ui.settle()
    assert table.chosen_row == hidden and table.current_row in table.visible_rows()

    ui.press(table, "z")
    assert (table.cells.rowCount(), table.current_row) == (count, hidden)


def test_hot_loops_are_listed_and_gone_to(drive):  # noqa: F811
    ui = drive(NATIVE, "pair_energy")
    bar = ui.pane.assembly.spots
    assert "scalar f32" in bar.list.currentText() and "1 division" in bar.list.currentText()
    ui.assembly.choose_row(0)
    assert bar.list.currentIndex() == -1
    ui.press(ui.assembly, "l")
    assert ui.listing.self[ui.assembly.chosen_row] == ui.listing.self.max()


def test_percentages_and_addresses_on_request(drive):  # noqa: F811
    ui = drive(NATIVE, "pair_energy")
    ui.press(ui.assembly, "%")
    shares = [float(text.rstrip("%")) for text in ui.texts(ui.assembly, "Self (%)") if text]
    assert 99 < sum(shares) < 101
    ui.pane.assembly.options.choose("addresses", "perf")
    ui.settle()
    addresses, jumps = ui.texts(ui.assembly, "Address"), ui.listing.code.jumps
    row = next(row for row, target in enumerate(jumps) if target >= 0)
    assert addresses[0] == "0"
    assert ui.texts(ui.assembly, "Instruction")[row].endswith(f" 0x{addresses[jumps[row]]}")


def test_a_click_on_a_register_shows_where_it_was_set(drive):  # noqa: F811
    ui = drive(NATIVE, "pair_energy")
    texts, row = ui.texts(ui.assembly, "Instruction"), ui.row_with(ui.assembly, "divss")
    divisor = texts[row].split()[-1]
    setter = max(r for r in range(row) if texts[r].split()[1:2] == [f"{divisor},"])
    ui.click(ui.assembly, row, divisor)
    assert ui.pane.assembly.footer.text().startswith(f"{divisor} comes from")
    assert ui.assembly.listing_columns[4].cell(setter).badge == f"sets {divisor}"
    ui.press(ui.assembly, "o")
    assert ui.assembly.chosen_row == setter
    ui.press(ui.assembly, Key.Key_Backspace)
    assert ui.assembly.chosen_row == row
