"""A card's export to a workbook."""
