"""What a profile and a comparison share: the tab that loads, the page, and its bars."""
