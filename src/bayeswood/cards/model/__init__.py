"""What a card is: its lines, their conditions and bins, and its words."""
