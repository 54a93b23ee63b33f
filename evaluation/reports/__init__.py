"""What all reports share: tables in several formats, and the style of figures."""
