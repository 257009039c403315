"""A card that an expert has changed: its workbook, its refit and the record of both."""
