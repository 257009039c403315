"""Every drawing, as SVG that serves both a page and a file. A module for each kind."""
