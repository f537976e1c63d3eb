"""Word files, slides and scans, made in memory."""

import io

from PIL import Image, ImageDraw, ImageFont


def _bytes(save):
    save(file := io.BytesIO())
    return file.getvalue()


def _fill(table, rows):
    for top, row in enumerate(rows):
        for left, text in enumerate(row):
            table.cell(top, left).text = text


def word_file(heading, paragraph, rows):
    import docx

    document = docx.Document()
    document.add_heading(heading, 1)
    document.add_paragraph(paragraph)
    _fill(document.add_table(len(rows), len(rows[0])), rows)
    return _bytes(document.save)


def slides(title, rows, notes, chart):
    """A slide with a table, and one with a chart of these values by category."""
    import pptx
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE

    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for __ in range(2))
    first.shapes.title.text = title
    _fill(first.shapes.add_table(len(rows), len(rows[0]), 0, 900_000, 900_000, 900_000).table, rows)
    second.notes_slide.notes_text_frame.text = notes
    data = CategoryChartData()
    data.categories = list(chart)
    data.add_series("units", list(chart.values()))
    second.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, 900_000, 900_000, data)
    return _bytes(deck.save)


def scan(text, kind="PNG"):
    image = Image.new("L", (700, 110), "white")
    ImageDraw.Draw(image).text((20, 20), text, fill="black", font=ImageFont.load_default(28))
    return _bytes(lambda file: image.save(file, kind, resolution=200))
