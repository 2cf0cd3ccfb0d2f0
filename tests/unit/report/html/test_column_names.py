from grbplateau.report.html.column_names import replace_column_names


def test_replace_column_names_gives_symbols_or_words_and_keeps_paths():
    text = replace_column_names("no peak_flux in my_file.csv; c0")
    assert text == "no peak flux in my_file.csv; $C_0$"
