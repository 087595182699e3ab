use klift_report::{Axis, Cell, Figure, Page, Panel, Series, Table, Tone, number};

const NASTY: &str = "<script>a|b\n\u{1b}[2J&lt;*";

fn nasty_table() -> Table {
    let mut table = Table::new(NASTY, [NASTY, "n"]);
    table.row([Cell::from(NASTY).remark(NASTY, Tone::Bad), "1".into()]).note(NASTY);
    table
}

#[test]
fn numbers_keep_three_digits() {
    let values = [0.0, -0.012345, 9.996, 12345.6, 1.0, 2.5e-9, 3e12, f64::INFINITY, f64::NAN];
    let texts = ["0", "-0.0123", "10.0", "12346", "1.00", "2.50e-9", "3.00e12", "inf", "NaN"];
    assert_eq!(values.map(number), texts);
}

#[test]
fn a_name_stays_text_everywhere_on_a_page() {
    let panel = Panel::new(Axis::new(NASTY, ""), Axis::new("", NASTY)).title(NASTY);
    let panel = panel.with(Series::line(NASTY, [(0.0, 1.0), (1.0, 2.0)]));
    let mut page = Page::new(NASTY);
    page.heading(NASTY).paragraph(NASTY).notice(Tone::Bad, NASTY).facts([(NASTY, NASTY)]);
    page.table(&nasty_table()).figure(&Figure::new(NASTY).caption(NASTY).with(panel));
    let html = page.to_html();
    assert!(!html.contains("<script") && !html.contains('\u{1b}'));
    assert_eq!(html.matches("&lt;script&gt;a|b  [2J&amp;lt;*").count(), 18);
}

#[test]
fn a_name_stays_in_its_markdown_cell_and_cannot_steer_a_terminal() {
    let escaped = r"&lt;script&gt;a\|b  \[2J&amp;lt;\*";
    let expected = "**@**\n\n| @ | n |\n|---|--:|\n| @<br>@ | 1 |\n\n@\n".replace('@', escaped);
    assert_eq!(nasty_table().to_markdown(), expected);
    let terminal = nasty_table().to_terminal();
    assert_eq!(terminal.matches("<script>a|b  [2J").count(), 5);
}

#[test]
fn ragged_rows_lose_nothing() {
    let mut table = Table::new("", ["a"]);
    table.row(["b", "c"]).row(["d"]);
    assert_eq!(table.to_markdown(), "| a |  |\n|---|---|\n| b | c |\n| d |  |\n");
}
